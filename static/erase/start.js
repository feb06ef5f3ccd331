// Sends a photo as soon as it is picked, taken, dropped or pasted.

import { newKey } from "../network.js";

// One for the page, so that a photo which is picked again after a lost reply is not kept twice.
const [key] = Object.entries(newKey());
const form = document.getElementById("upload");
const zone = form.querySelector(".dropzone");
const sending = document.getElementById("sending");
const problem = document.getElementById("problem");

function fail(message) {
  sending.hidden = true;
  problem.textContent = message;
  problem.hidden = false;
  for (const input of form.querySelectorAll("[type=file]")) input.value = "";
}

function upload(file) {
  if (!file || !sending.hidden) return;
  const limit = Number(form.dataset.maxBytes);
  if (file.size > limit) return fail(`That is too large to send. The limit is ${limit / 1e6} MB.`);
  const body = new FormData();
  body.set("object", form.elements.object.value);
  body.set("photo", file, "photo");
  problem.hidden = true;
  sending.hidden = false;

  // Unlike fetch, this reports how much has been sent.
  const request = new XMLHttpRequest();
  request.open("POST", "/api/v1/photos");
  request.setRequestHeader(...key);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => (sending.querySelector("progress").value = loaded / total);
  request.upload.onload = () => sending.querySelector("progress").removeAttribute("value");
  request.onerror = () => fail("The photo did not get through. Check your connection and try again.");
  request.onload = () => {
    if (request.status === 202) location.assign(`/erase/${request.response.id}`);
    else fail(request.response?.error ?? "That did not work. Please try again.");
  };
  request.send(body);
}

form.addEventListener("change", ({ target }) => upload(target.files?.[0]));
document.addEventListener("paste", (event) => upload(event.clipboardData.files[0]));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  upload(event.dataTransfer.files[0]);
});
// The back button may restore the page as it was left, in the middle of sending.
addEventListener("pageshow", (event) => event.persisted && location.reload());
