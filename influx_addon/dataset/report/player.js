// One clip beside its curves and its path. Without a movie that plays, it steps through the PNGs.

const CHARTS = [
  { title: "Focal length", unit: "mm", digits: 4, lines: [["CFL", "CFL", "second"], ["LFL", "LFL", "first"]] },
  { title: "Breathing", unit: "%", lines: [["breathing", "CFL over CFL at ∞", "second"]] },
  {
    title: "Focus", unit: "m", logarithmic: true,
    lines: [["near", "near", "faint"], ["far", "far", "faint"], ["focus", "LTO", "first"]],
  },
];
const movie = document.querySelector("#screen video");
const still = document.querySelector("#screen img");
let clip = null;
let shownFrame = 0;
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let clock = { seconds: 0, at: 0 };
let followers = [];

function showClip(video) {
  const curves = readData(`curves-${video.index}`);
  clip = curves.error ? null : { ...curves, name: video.name, frames: curves.length };
  byId("name").textContent = video.name;
  byId("facts").className = stateColour(video);
  listFindings(curves);
  byId("facts").textContent = curves.error ?? [
    video.state, video.scene, counted(video.frames || video.planned, "frame") + ` at ${figure(clip.fps, 5)} fps`,
    clip.size.join(" × "), clip.fisheye && "fisheye",
    clip.readout && `rolling shutter of ${figure(1000 * clip.readout / clip.fps, 3)} ms`,
    clip.fNumber >= 1000 ? "pinhole" : clip.fNumber && `f/${figure(clip.fNumber, 2)}`,
  ].filter(Boolean).join(" · ");
  byId("player").hidden = !clip;
  if (clip?.movie) movie.src = `${clip.folder}/${clip.movie}`;
  else movie.pause();
  if (!clip) return;
  clip.breathing = clip.CFL.map((cfl, i) => (cfl && clip.atInfinity[i] ? 100 * (cfl / clip.atInfinity[i] - 1) : null));
  Object.assign(byId("screen").style, { aspectRatio: clip.aspect, maxWidth: `${60 * clip.aspect}vh` });
  byId("seek").max = clip.frames;
  const marks = byId("marks");
  marks.replaceChildren();
  marks.setAttribute("viewBox", `1 0 ${Math.max(clip.frames - 1, 1)} 1`);
  drawMarks(marks, clip, (number) => number, [0, 1]);
  still.removeAttribute("src");
  clock.seconds = 0;
  chooseScreen();
  drawClip();
}

function chooseScreen() {
  movie.hidden = !clip.movie;
  still.hidden = Boolean(clip.movie) || !clip.hasImages;
  document.querySelector("#screen span").hidden = !(movie.hidden && still.hidden);
  setPlaying(playing);
}

function setPlaying(wanted) {
  playing = wanted;
  byId("play").textContent = playing ? "Pause" : "Play";
  // Choosing another clip at once interrupts this one, which is no fault.
  if (playing && clip.movie) movie.play().catch(() => {});
  else movie.pause();
}

function seek(number) {
  setPlaying(false);
  clock.seconds = (Math.min(Math.max(number, 1), clip.frames) - 0.5) / clip.fps;
  if (clip.movie) movie.currentTime = clock.seconds;
}

function drawClip() {
  if (!clip) return;
  byId("curves").replaceChildren();
  byId("passes").replaceChildren();
  followers = [...CHARTS.map(drawChart), drawPath(), ...clip.passes.map(drawPass)];
  shownFrame = 0;
}

// Each drawing returns a function that moves its cursor to a frame, given also the nearest sample.
function drawChart({ title, unit, digits, lines, logarithmic }) {
  const holder = add(byId("curves"), "figure");
  const caption = add(holder, "figcaption");
  add(caption, "b", {}, title);
  const readouts = lines.map(([, , colour]) => add(caption, "span", { class: colour }));
  const [left, right, top, bottom] = [44, holder.clientWidth - 8, 8, 128];
  const svg = add(holder, "svg", { height: bottom + 30, role: "img", "aria-label": `${title} over time` });
  const lastS = Math.max(clip.frames - 1, 1) / clip.fps;
  const x = scale([0, lastS], [left, right], 7);
  const atFrame = (number) => x((number - 1) / clip.fps);
  const y = scale(extent(lines.flatMap(([key]) => clip[key])), [bottom, top], 5, logarithmic);
  for (const tick of y.ticks) {
    add(svg, "line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) });
    add(svg, "text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, figure(tick, 5));
  }
  bottomAxis(svg, x, bottom + 2, " s");
  drawMarks(svg, clip, atFrame, [top, bottom]);
  for (const [key, , colour] of lines) {
    trace(svg, clip[key].map((value, i) => (value == null ? null : [atFrame(clip.numbers[i]), y(value)])), colour);
  }
  const cursor = add(svg, "line", { class: "cursor", y1: top - 4, y2: bottom + 2 });
  svg.onpointerdown = svg.onpointermove = (event) => {
    const share = (event.clientX - svg.getBoundingClientRect().left - left) / (right - left);
    if (event.buttons) seek(1 + Math.round(share * lastS * clip.fps));
  };
  return (number, sample) => {
    cursor.setAttribute("transform", `translate(${atFrame(number)})`);
    const about = clip.numbers[sample] === number ? "" : "≈ ";
    lines.forEach(([key, name], i) => {
      const value = clip[key][sample];
      readouts[i].textContent = value == null ? "" : `${name} ${about}${measured(value, unit, digits)}`;
    });
  };
}

function drawPath() {
  const holder = byId("path");
  holder.replaceChildren();
  const caption = add(holder, "figcaption");
  add(caption, "b", {}, "Path from above");
  const readout = add(caption, "span", { class: "second" });
  const [width, height, margin] = [holder.clientWidth, 200, 34];
  const svg = add(holder, "svg", { height, style: "overflow: hidden", role: "img", "aria-label": "Path from above" });
  const [[west, east], [south, north]] = [extent(clip.x), extent(clip.y)];
  const metresPerPx = Math.max((east - west) / (width - 2 * margin), (north - south) / (height - 2 * margin), 1e-3);
  const points = clip.x.map((x, i) => (x == null || clip.y[i] == null ? null : [
    width / 2 + (x - (west + east) / 2) / metresPerPx, height / 2 - (clip.y[i] - (south + north) / 2) / metresPerPx,
  ]));
  const barM = evenTicks(0, 120 * metresPerPx, 2.5)[1];
  if (points[0]) {
    add(svg, "line", { class: "cursor", x1: 1, x2: 1 + barM / metresPerPx, y1: height - 2, y2: height - 2 });
    add(svg, "circle", { class: "dot first", cx: points[0][0], cy: points[0][1], r: 3 });
  }
  add(svg, "text", { x: 1, y: height - 7 }, points[0] ? measured(barM, "m") : "These sidecars hold no poses");
  trace(svg, points, "first");
  const view = add(svg, "path", { class: "view" });
  return (_, sample) => {
    readout.textContent = `field of view ${measured(clip.fov[sample], "°")}`;
    const edge = (side) => {
      const angle = clip.heading[sample] + (side * clip.fov[sample] * Math.PI) / 360;
      return [points[sample][0] + 50 * Math.cos(angle), points[sample][1] - 50 * Math.sin(angle)];
    };
    view.setAttribute("d", points[sample] ? `M${points[sample]}L${edge(-1)}A50,50 0 0 0 ${edge(1)}Z` : "");
  };
}

const frameFile = (kind, number) => `${clip.folder}/${kind}/${kind}_1_0_${String(number).padStart(4, "0")}_0.png`;

function drawPass({ name, meaning, folder, pictures }) {
  const holder = add(byId("passes"), "figure", { title: meaning });
  const image = add(holder, "img", { alt: `No ${name} for this frame`, style: `aspect-ratio: ${clip.aspect}` });
  const caption = add(holder, "figcaption");
  const held = Object.keys(pictures ?? {}).map(Number);
  return (number) => {
    const nearest = held.reduce((a, b) => (Math.abs(b - number) < Math.abs(a - number) ? b : a), held[0] ?? number);
    caption.textContent = nearest === number ? name : `${name}, of frame ${nearest}`;
    if (folder) image.src = frameFile(folder, number);
    else if (held.length) image.src = `data:image/jpeg;base64,${pictures[nearest]}`;
  };
}

function follow(now) {
  requestAnimationFrame(follow);
  const passedS = Math.min((now - clock.at) / 1000, 0.25);
  clock.at = now;
  if (!clip) return;
  if (clip.movie) clock.seconds = movie.currentTime;
  else if (playing && still.complete) clock.seconds = (clock.seconds + passedS) % (clip.frames / clip.fps);
  const number = Math.min(Math.floor(clock.seconds * clip.fps + 1e-3) + 1, clip.frames);
  if (number === shownFrame) return;
  shownFrame = byId("seek").value = number;
  byId("frame").textContent = `frame ${number} / ${clip.frames}`;
  byId("link").href = addressOf(clip.name, number);
  byId("fault").textContent = faultAt(clip, number);
  if (!still.hidden) still.src = frameFile("Image", number);
  const gaps = clip.numbers.map((sampled) => Math.abs(sampled - number));
  for (const follower of followers) follower(number, gaps.indexOf(Math.min(...gaps)));
}

still.onload = still.onerror = (event) => (still.style.visibility = event.type === "load" ? "" : "hidden");
movie.onerror = () => {
  if (!clip) return;
  [clip.movie, shownFrame] = [null, 0];
  chooseScreen();
};
byId("play").onclick = byId("screen").onclick = () => setPlaying(!playing);
byId("seek").oninput = (event) => seek(Number(event.target.value));
addEventListener("resize", drawClip);
requestAnimationFrame(follow);
