"""Whether a study's pools can serve its protocol, and what a researcher should know if they can."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from app.ground.errors import Conflict
from app.stimuli.supply import Need, Pools, Supply, pools_for, read_pools, tight_spots
from app.studies import texts
from app.studies.doubts import doubts
from app.studies.service import protocol_of
from app.tables.stimuli import Stimulus
from app.tables.studies import Study

# In the paper, three in four participants stopped by their eighteenth pair.
TYPICAL_OPEN_LENGTH = 18
TOLERABLE_REPEATS = 0.05


def what_stops_play(db: Session, study: Study, pools: Pools) -> str | None:
    protocol = protocol_of(study)
    if absent := set(texts.pictures_named(protocol)) - set(texts.pictures_of(db, study)):
        return f"A text shows the picture “{min(absent)}”, which has not been added to the study."
    unscored = sum(not entry.is_scored for entry in pools.entries)
    if unscored and any(block.advice for block in protocol.trial_blocks):
        return f"The detector that gives the advice has {unscored:,} pictures still to score."
    earlier = db.get(Study, study.follows_id) if study.follows_id else None
    if earlier and (lost := set(protocol_of(earlier).arm_names) - set(protocol.arm_names)):
        return f"Arms carry over from “{earlier.title}”, so this needs one named “{min(lost)}”."
    return shortage(pools, _seen_earlier(db, study, pools))


def shortage(pools: Pools, seen: dict[str, list[Need]] | None = None) -> str | None:
    protocol = pools.protocol
    for arm in protocol.arm_names:
        supplies = [pools.by_block[block.name] for block in protocol.trials_of(arm)]
        for among, needs in tight_spots([need for one in supplies for need in one.needs]).items():
            if not among:  # empty pools of fakes and of real pictures are the same set
                needs = [need for need in needs if need.noun == needs[0].noun]
            used = sum(
                min(one.pictures, len(one.among & among)) for one in (seen or {}).get(arm, ())
            )
            if len(among) < (least := sum(need.pictures for need in needs) + used):
                names = list(dict.fromkeys(f"“{need.block}”" for need in needs))
                who = (
                    f"blocks {', '.join(names[:-1])} and {names[-1]} need"
                    if names[1:]
                    else f"block {names[0]} needs"
                )
                noun = max(needs, key=lambda need: len(need.among)).noun
                also = f", as participants may have seen {used} in the earlier study" * bool(used)
                return (
                    f"The {who} more {noun}: at least {least}{also}. The pools have {len(among)} "
                    f"that fit.{_why_so_few(pools, needs)} Add pictures, or shorten the study."
                )
        for supply in supplies:
            if (
                supply.block.matched
                and (scenes := _matched_pairs(supply)) < supply.block.fake_count
            ):
                return (
                    f"The block “{supply.block.name}” needs {supply.block.fake_count} pairs of "
                    f"the same scene, and the pools have {scenes}."
                )
    return None


def _why_so_few(pools: Pools, needs: list[Need]) -> str:
    """Without it, a count below that on the Pools page looks like a mistake of ours."""
    present = {
        (name, value.casefold()) for one in pools.entries for name, value in one.tags.items()
    }
    supplies = [pools.by_block[need.block] for need in needs]
    for block in (supply.block for supply in supplies if pools.entries):
        for name, values in (
            *block.tags.items(),
            *block.fake_tags.items(),
            *block.real_tags.items(),
        ):
            for value in values:
                if (name.casefold(), value.casefold()) not in present:
                    return f" No picture has the tag “{name}” with the value “{value}”."
    source = pools.held_out_source
    pairs = zip(needs, supplies, strict=True)
    if source and all(need.among is supply.fakes.ids for need, supply in pairs):
        return f" Those from “{source}” are held out."
    return ""


def least_pictures(pools: Pools) -> Counter[str]:
    """By what they are called: as many as the arm that shows most of them needs."""
    least: Counter[str] = Counter()
    for arm in pools.protocol.arm_names:
        needs = (
            need for one in pools.protocol.trials_of(arm) for need in pools.by_block[one.name].needs
        )
        least |= sum((Counter({need.noun: need.pictures}) for need in needs), Counter())
    return least


def refuse_if_stranded(db: Session, study: Study) -> None:
    """After a change to the pools or the protocol, which a refusal takes back."""
    if study.state == "open" and (problem := shortage(read_pools(db, study))):
        raise Conflict(f"The study is open, and participants could then not finish it. {problem}")


def _matched_pairs(supply: Supply) -> float:
    if supply.block.repeats != "never":
        return float("inf")
    fakes = Counter(one.tags["scene"] for one in (*supply.fakes.entries, *supply.held_out.entries))
    return sum(min(count, len(supply.reals_by_scene[scene])) for scene, count in fakes.items())


def _seen_earlier(db: Session, study: Study, pools: Pools) -> dict[str, list[Need]]:
    """By arm, the most of this study's pictures that the studies before it can have shown."""
    seen: dict[str, list[Need]] = {}
    earlier, twin = study, aliased(Stimulus)
    while earlier.follows_id:
        earlier = db.get_one(Study, earlier.follows_id)
        twins = select(Stimulus.id).join(twin, Stimulus.perceptual_hash == twin.perceptual_hash)
        shared = set(
            db.scalars(twins.where(Stimulus.study_id == study.id, twin.study_id == earlier.id))
        )
        protocol = protocol_of(earlier)
        theirs = pools_for(protocol, [one for one in pools.entries if one.id in shared])
        for arm in protocol.arm_names:
            for block in protocol.trials_of(arm):
                unrepeated = block.model_copy(update={"repeats": "never"})
                needs = Supply(unrepeated, theirs.entries, theirs.held_out_source).needs
                seen.setdefault(arm, []).extend(needs)
    return seen


def warnings(pools: Pools) -> list[str]:
    blocks, found = pools.protocol.trial_blocks, list(doubts(pools.protocol))
    if pools.entries and not pools.held_out_source and any(one.held_out_share for one in blocks):
        found.append("No source is held out, because the fakes do not come from two named sources.")
    for supply in pools.by_block.values():
        block, size = supply.block, len(supply.fakes.entries) + len(supply.held_out.entries)
        length = block.fake_count if block.count else TYPICAL_OPEN_LENGTH
        if size and length and block.repeats == "any":
            repeats = 1 - size * (1 - (1 - 1 / size) ** length) / length
            if repeats > TOLERABLE_REPEATS:
                found.append(
                    f"The pool is small. Of {length} fakes about {repeats:.0%} will be shown "
                    "again, and those measure memory. Aim for "
                    f"{round((length - 1) / 2 / TOLERABLE_REPEATS)} fakes, or allow no repeats."
                )
    return list(dict.fromkeys(found))
