"""COCO's 80 classes, and the words that people use for them."""

import difflib

from app.ground.errors import UserError

# fmt: off
GROUPS = {
    "People": ("person",),
    "Vehicles": ("bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"),
    "Street": ("traffic light", "fire hydrant", "stop sign", "parking meter", "bench"),
    "Animals": (
        "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe",
    ),
    "Accessories": ("backpack", "umbrella", "handbag", "tie", "suitcase"),
    "Sports": (
        "frisbee", "skis", "snowboard", "sports ball", "kite", "baseball bat", "baseball glove",
        "skateboard", "surfboard", "tennis racket",
    ),
    "Tableware": ("bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl"),
    "Food": (
        "banana", "apple", "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut",
        "cake",
    ),
    "Furniture": ("chair", "couch", "potted plant", "bed", "dining table", "toilet"),
    "Electronics": ("tv", "laptop", "mouse", "remote", "keyboard", "cell phone"),
    "Appliances": ("microwave", "oven", "toaster", "sink", "refrigerator"),
    "Around the house": (
        "book", "clock", "vase", "scissors", "teddy bear", "hair drier", "toothbrush",
    ),
}
# fmt: on
CLASSES = tuple(name for names in GROUPS.values() for name in names)

# COCO numbers its classes from 1 to 90, in the order above, and leaves these numbers unused.
_UNUSED_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
CLASS_OF_COCO_ID = dict(
    zip((i for i in range(1, 91) if i not in _UNUSED_IDS), CLASSES, strict=True)
)


def class_named(text: str) -> str:
    name = " ".join(text.replace("_", " ").lower().split())
    if name in CLASSES:
        return name
    guesses = ["person"] if name == "people" else difflib.get_close_matches(name, CLASSES, n=1)
    hint = f"Did you mean “{guesses[0]}”?" if guesses else "Choose one of COCO's 80 classes."
    raise UserError(f"“{text[:40]}” is not an object that the eraser knows. {hint}")
