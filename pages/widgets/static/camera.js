// A live camera that records a few frames a second or, with `data.live`, shows them to a model.
// Frames go to this computer's own server only.

const FRAME_MILLISECONDS = 300;
const MOST_FRAMES = 100;
const FRAME_WIDTH = 400;

function snapshot(video) {
  const canvas = document.createElement("canvas");
  canvas.width = FRAME_WIDTH;
  canvas.height = Math.round((FRAME_WIDTH * video.videoHeight) / video.videoWidth);
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.9).split(",")[1];
}

// A frame is sent only once the last has been answered, so a slow model never falls behind.
function showToModel(video, pause, status, data, send) {
  video.answered = data.answered;
  video.rest = () => {
    pause.textContent = video.paused ? "Go on" : "Hold this picture";
    status.textContent = video.paused ? "" : "The model answers as you move.";
    video.timer ??= setInterval(() => video.paused || video.sent > video.answered || show(), FRAME_MILLISECONDS);
  };
  const show = () => {
    video.sent = Math.max(video.sent ?? 0, video.answered) + 1;
    send("frame", { number: video.sent, picture: snapshot(video) });
  };
  pause.onclick = () => {
    video.paused ? video.play() : video.pause();
    show();
    video.rest();
  };
}

function draw({ data, parentElement, setStateValue, setTriggerValue }) {
  const [video, start, record, single, status] = ["video", ".start", ".record", ".single", ".status"].map(
    (selector) => parentElement.querySelector(selector),
  );
  if (!window.isSecureContext) {
    if (data.live && !start.hidden) setStateValue("absent", true);
    start.hidden = true;
    status.textContent =
      "There is no live camera here, because browsers allow it only over HTTPS and this page uses plain HTTP. " +
      "Upload a picture instead: on a tablet or phone, Upload can take a photo.";
    return;
  }
  const rest = () => {
    record.textContent = "Record";
    record.disabled = single.disabled = !data.label;
    if (!video.srcObject) return;
    status.textContent = data.label ? `Pictures go to “${data.label}”.` : "Name the class first.";
  };
  const finish = () => {
    clearInterval(video.timer);
    video.timer = null;
    setTriggerValue("recorded", video.recording);
    rest();
  };

  start.onclick = async () => {
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
      await video.play();
    } catch {
      status.textContent = "The camera is not available. Allow it in the browser, or upload pictures instead.";
      return;
    }
    start.hidden = true;
    video.hidden = record.hidden = false;
    single.hidden = Boolean(data.live);
    video.rest();
  };
  single.onclick = () => setTriggerValue("recorded", { label: data.label, frames: [snapshot(video)] });
  record.onclick = () => {
    if (video.timer) return finish();
    const { frames } = (video.recording = { label: data.label, frames: [] });
    const capture = () => {
      status.textContent = `${frames.push(snapshot(video))} so far. Keep turning and moving it.`;
      if (frames.length === MOST_FRAMES) finish();
    };
    record.textContent = "Stop recording";
    single.disabled = true;
    video.timer = setInterval(capture, FRAME_MILLISECONDS);
    capture();
  };
  video.rest = rest;
  if (data.live) showToModel(video, record, status, data, setStateValue);
  else if (!video.timer) rest();
  // Writing held up to the camera must not be shown in a mirror.
  video.classList.toggle("mirror", !data.live);

  return () => {
    clearInterval(video.timer);
    video.srcObject?.getTracks().forEach((track) => track.stop());
  };
}
