// What verify found in a clip: as a list, as marks along its time, and for the frame that is shown.

const stateColour = (video) => (video.faulty ? "faulty" : video.state ? "warning" : "");

function listFindings({ faults = [], fileFaults = [], notes = [], error }) {
  const list = byId("findings");
  list.replaceChildren();
  for (const [first, last, text] of faults) {
    const item = add(list, "li", { class: "faulty" });
    const frames = first === last ? `Frame ${first}` : `Frames ${first} to ${last}`;
    add(item, error ? "span" : "button", {}, frames).onclick = () => error || seek(first);
    add(item, "span", {}, `: ${text}`);
  }
  for (const text of fileFaults) add(list, "li", { class: "faulty" }, text);
  for (const text of notes) add(list, "li", { class: "faint" }, text);
}

function drawMarks(svg, { marks, frames }, atFrame, [top, bottom]) {
  for (const [first, last, exists] of marks) {
    const [left, right] = [atFrame(Math.max(first - 0.5, 1)), atFrame(Math.min(last + 0.5, Math.max(frames, 2)))];
    const shape = { x: left, width: right - left, y: top, height: bottom - top };
    add(add(svg, "rect", { class: `mark ${exists ? "bad" : "missing"}`, ...shape }), "title", {}, exists ? "Bad" : "Missing");
  }
}

function faultAt({ faults, marks }, number) {
  const covers = ([first, last]) => first <= number && number <= last;
  return marks.some(covers) ? `Frame ${number}: ${faults.find(covers)?.[2] ?? "verify finds a fault"}` : "";
}
