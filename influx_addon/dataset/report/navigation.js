// The address, which names a video and a frame, and the keyboard.

const addressOf = (video, frame) => `#${new URLSearchParams(frame ? { video, frame } : { video })}`;

function visit(video) {
  choose(video);
  history.replaceState(null, "", addressOf(video.name));
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const video = videos.find(({ name }) => name === wanted.get("video")) ?? listed[0];
  reveal(video);
  if (video !== chosen) choose(video);
  if (clip && Number(wanted.get("frame")) >= 1) seek(Math.round(wanted.get("frame")));
}

function reveal(video) {
  const wanted = Math.floor(listed.indexOf(video) / PAGE_SIZE);
  if (wanted >= 0 && wanted !== page) turnTo(wanted);
  const [list, row] = [byId("list"), byId("list").querySelector(`[data-index="${video.index}"]`)];
  if (row) list.scrollTop += row.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
}

function stepVideo(by) {
  const video = listed[listed.indexOf(chosen) + by];
  if (!video) return;
  reveal(video);
  visit(video);
}

function actionOf({ key, shiftKey, target }) {
  if (target.matches("#search, select")) return { Escape: () => target.blur() }[key];
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (target.matches(".bin")) {
    const bins = [...target.parentNode.querySelectorAll(".bin")];
    return by ? () => bins[bins.indexOf(target) + by]?.focus() : { Enter: target.onclick, " ": target.onclick }[key];
  }
  // The frame on the screen may lag behind the keys.
  if (by) return clip && (() => seek(Math.floor(clock.seconds * clip.fps + 1e-3) + 1 + by * (shiftKey ? 10 : 1)));
  return {
    " ": clip && !target.matches("button, summary") && (() => setPlaying(!playing)),
    ArrowUp: videos.length > 1 && (() => stepVideo(-1)),
    ArrowDown: videos.length > 1 && (() => stepVideo(1)),
    "/": () => byId("search").focus(),
  }[key];
}

addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey) && actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
byId("link").onclick = () => setPlaying(false);
addEventListener("hashchange", followAddress);
followAddress();
