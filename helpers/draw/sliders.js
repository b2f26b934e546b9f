// Give each slider on the page its controls, unless it has them. See sliders.py.
document.querySelectorAll(".pair-slider[data-slider]").forEach((box) => {
  const { name, frames } = JSON.parse(box.dataset.slider);
  delete box.dataset.slider;
  const image = box.querySelector("img");
  const start = frames.findIndex((frame) => !frame.src);
  frames[start].src = image.src; // the first picture is stored once, in the image

  const make = (tag, style, properties) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.style.cssText = style;
    return element;
  };
  const controls = make("div", "display:flex;gap:.7em;align-items:center;max-width:36em;margin:.4em 0");
  const play = make("button", "min-width:4.5em;padding:.3em", { type: "button", textContent: "Play" });
  const label = make("label", "display:flex;flex:1;gap:.7em;align-items:center;white-space:nowrap");
  const range = make("input", "flex:1;min-width:3em", { type: "range", max: frames.length - 1 });
  const value = make("span", "min-width:3em");
  label.append(name, range);
  controls.append(play, label, value);
  controls.onkeydown = (event) => {
    // JupyterLab would take these keys for its own shortcuts.
    if (/^(Arrow.*|Enter| )$/.test(event.key) && !event.shiftKey) event.stopPropagation();
  };

  const show = (index) => {
    range.value = index;
    Object.assign(image, { src: frames[index].src, alt: frames[index].alt });
    value.textContent = frames[index].value;
    range.setAttribute("aria-valuetext", frames[index].value);
  };
  let timer = null;
  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  range.oninput = () => {
    pause();
    show(range.valueAsNumber);
  };
  play.onclick = () => {
    if (timer) return pause();
    const last = frames.length - 1;
    play.textContent = "Pause";
    show(0);
    timer = setInterval(() => {
      show(Math.min(range.valueAsNumber + 1, last));
      if (range.valueAsNumber === last) pause();
    }, Math.max(100, 4000 / frames.length));
  };
  show(start);
  box.querySelector("p").replaceWith(controls);
});
