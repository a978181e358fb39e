// The dataset: histograms that filter a list, of which only one page is ever in the document.

const PAGE_SIZE = 50;
const { title, faults, measures, videos } = readData("index");
videos.forEach((video, index) => (video.index = index));
let [chosen, chosenBin, page, listed] = [null, null, 0, videos];

function choose(video) {
  chosen = video;
  for (const row of byId("list").children) row.ariaCurrent = Number(row.dataset.index) === video.index;
  showClip(video);
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = videos.filter((video) => {
    const text = [video.name, video.scene, video.state].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  listed = found.filter((video) => !chosenBin || video.counts[chosenBin.key]?.[chosenBin.bin]);
  const [key, sign] = byId("order").value.split(" ");
  const rank = (video) => (key in video.medians ? sign * video.medians[key] : Number.MAX_VALUE);
  listed.sort((a, b) => (key ? rank(a) - rank(b) : b.faulty - a.faulty));
  byId("chosen-bin").hidden = !chosenBin;
  byId("spread").replaceChildren();
  const cards = Object.keys(measures).map((name) => [name, add(byId("spread"), "figure", { class: "card" })]);
  for (const [name, card] of cards) drawHistogram(card, name, name === chosenBin?.key ? found : listed);
  turnTo(0);
}

function drawHistogram(card, key, among) {
  const { title, unit, meaning, logarithmic, edges } = measures[key];
  // A long video may be sampled, so each sample stands for its share of the video's frames.
  const frames = edges.slice(1).fill(0);
  for (const video of among) {
    const counts = video.counts[key] ?? [];
    const weight = (video.frames || video.planned) / counts.reduce((a, b) => a + b, 0);
    counts.forEach((count, bin) => (frames[bin] += count * weight));
  }
  const total = frames.reduce((a, b) => a + b, 0);
  const caption = add(card, "figcaption");
  add(caption, "b", {}, title);
  add(caption, "span", { class: "faint" }, total ? unit : "no data");
  const [width, bottom] = [caption.clientWidth, 68];
  const svg = add(card, "svg", { height: bottom + 22, role: "group", "aria-label": `Histogram of ${title}` });
  add(card, "small", {}, meaning);
  if (!total) return;
  const x = scale([edges[0], edges.at(-1)], [4, width - 4], 5, logarithmic);
  frames.forEach((count, bin) => {
    if (!count) return;
    const isChosen = chosenBin?.key === key && chosenBin.bin === bin;
    const range = `${figure(edges[bin])} to ${measured(edges[bin + 1], unit)}`;
    const [left, span] = [x(edges[bin]), x(edges[bin + 1]) - x(edges[bin])];
    const height = Math.max((count / Math.max(...frames)) * (bottom - 6), 1.5);
    const tabindex = isChosen || (chosenBin?.key !== key && bin === frames.findIndex(Boolean)) ? 0 : -1;
    const group = add(svg, "g", { class: `bin ${isChosen ? "second" : "first"}`, role: "button", tabindex, id: `bin-${key}-${bin}` });
    add(group, "title", {}, `${range}: ${figure((100 * count) / total, 2)}% of frames. Click to list their videos.`);
    add(group, "rect", { class: "reach", x: left, width: span, y: 0, height: bottom });
    add(group, "rect", { class: "bar", x: left, width: 0.86 * span, y: bottom - height, height });
    group.onclick = () => {
      byId("chosen-bin").textContent = `${title} ${range}  ×`;
      chooseBin(isChosen ? null : { key, bin });
      byId(group.id)?.focus();
    };
  });
  add(svg, "line", { class: "grid", x1: 0, x2: width, y1: bottom, y2: bottom });
  bottomAxis(svg, x, bottom);
}

function chooseBin(bin) {
  chosenBin = bin;
  refresh();
}

function turnTo(wanted) {
  page = wanted;
  const [first, list] = [page * PAGE_SIZE, byId("list")];
  const [key] = byId("order").value.split(" ");
  list.replaceChildren();
  list.scrollTop = 0;
  for (const video of listed.slice(first, first + PAGE_SIZE)) {
    const row = add(list, "button", { title: video.name, "data-index": video.index, "aria-current": video === chosen });
    if (video.thumbnail) add(row, "img", { src: `data:image/jpeg;base64,${video.thumbnail}`, alt: "" });
    else add(row, "i");
    const words = add(row, "span");
    add(words, "b", {}, video.name);
    const zoom = video.lfl && [...new Set(video.lfl.map((mm) => figure(mm)))].join(" to ") + " mm";
    const median = key in video.medians && `median ${measured(video.medians[key], measures[key].unit)}`;
    const facts = [video.state, median || zoom, video.scene];
    add(words, "small", { class: stateColour(video) }, facts.filter(Boolean).join(" · "));
    row.onclick = () => visit(video);
  }
  const last = first + list.children.length;
  byId("page").textContent = last ? `${first + 1} to ${last} of ${counted(listed.length, "video")}` : "No video matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last === listed.length;
}

const total = (key) => videos.reduce((sum, video) => sum + (video[key] ?? 0), 0);
const absent = videos.filter((video) => video.state === "missing").length;
document.title = `${title} · InFlux Rig`;
byId("title").textContent = title;
byId("summary").textContent = [
  counted(videos.length - absent, "video"), counted(total("frames"), "frame"),
  total("planned") && `${counted(total("planned"), "frame")} only planned`,
].filter(Boolean).join(" · ");
const lacks = [[total("bad"), "bad frame"], [total("missing"), "missing frame"], [absent, "missing video"]];
const detail = lacks.filter(([count]) => count).map((lack) => counted(...lack)).join(", ");
const verdicts = [
  total("faulty") && `Faults in ${figure(total("faulty"), 9)} of ${counted(videos.length, "video")}${detail && `: ${detail}`}`,
  ...faults,
].filter(Boolean);
byId("verdict").className = verdicts.length ? "faulty" : "";
byId("verdict").textContent = `${verdicts.join(". ") || "verify found no faults"}.`;
for (const [key, measure] of Object.entries(measures)) {
  add(byId("order"), "option", { value: `${key} 1` }, `${measure.title}, lowest first`);
  add(byId("order"), "option", { value: `${key} -1` }, `${measure.title}, highest first`);
}
document.querySelector("nav").hidden = videos.length === 1;
byId("search").oninput = byId("order").onchange = refresh;
byId("chosen-bin").onclick = () => chooseBin(null);
byId("previous").onclick = () => turnTo(page - 1);
byId("next").onclick = () => turnTo(page + 1);
addEventListener("resize", () => {
  const kept = page;
  refresh();
  turnTo(kept);
});
refresh();
