// What a lesson's page does. Without scripts, it is whole, and its contents still work.

// Put an element in a fold, which the switch opens and closes.
function fold(element, label) {
  const details = document.createElement("details");
  const summary = document.createElement("summary");
  details.className = "answer";
  summary.textContent = label;
  element.replaceWith(details);
  details.append(summary, element);
  return details;
}

const folds = [];
for (const output of document.querySelectorAll(".celltag_predicted .jp-Cell-outputWrapper")) {
  folds.push(fold(output, "Show the result"));
}
for (const text of document.querySelectorAll(".celltag_conclusion .jp-Cell-inputWrapper")) {
  folds.push(fold(text, "What it shows"));
}

const hideSwitch = document.querySelector("#switch input");
const SETTING = "pair-lessons-hide-answers";

function applySwitch() {
  document.body.classList.toggle("hiding", hideSwitch.checked);
  for (const details of folds) {
    details.open = !hideSwitch.checked;
  }
}

// The setting lasts from one lesson to the next. A browser that stores nothing throws an error.
try {
  hideSwitch.checked = localStorage.getItem(SETTING) === "true";
} catch {}
hideSwitch.addEventListener("change", () => {
  applySwitch();
  try {
    localStorage.setItem(SETTING, hideSwitch.checked);
  } catch {}
});
applySwitch();
document.querySelector("#switch").hidden = folds.length === 0;

const contents = document.querySelector("#contents");
document.addEventListener("click", (event) => {
  if (!event.target.closest("#contents summary")) {
    contents.open = false;
  }
});

for (const figure of document.querySelectorAll("img[tabindex]")) {
  figure.addEventListener("click", () => figure.classList.toggle("enlarged"));
  figure.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      figure.click();
    }
  });
}
