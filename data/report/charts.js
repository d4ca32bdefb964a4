/* global address, control, element, landOn */
/* exported clamped, rangeWithin, rangeZoomed, rangeMoved, rangesInAddress, evenTicks, nameForks, nameCutter,
   onGestures, onKeys, zoomButtons, onceAFrame, keyHint */
/* What the timeline and the roofline share. A range is [from, to] on one axis. */

const clamped = (value, least, most) => Math.min(Math.max(value, least), most);

/* The nearest range that lies inside `limits` and is no narrower than `narrowest`. */
function rangeWithin([from, to], limits, narrowest) {
  const size = clamped(to - from, narrowest, limits[1] - limits[0]),
    start = clamped((from + to - size) / 2, limits[0], limits[1] - size);
  return [start, start + size];
}

/* `about` is the part of the way along the range that stays in place. */
function rangeZoomed([from, to], scale, about, narrowest) {
  const size = Math.max((to - from) * scale, narrowest),
    start = from + (to - from - size) * about;
  return [start, start + size];
}

const rangeMoved = ([from, to], part) => [from + (to - from) * part, to + (to - from) * part];

/* That many ranges, written as from_to_from_to; null where the address has anything else. */
function rangesInAddress(key, count) {
  const numbers = address.get(key).split('_').map(parseFloat),
    ranges = Array.from({length: count}, (_, index) => numbers.slice(2 * index, 2 * index + 2));
  const isSound = numbers.length === 2 * count && ranges.every(([from, to]) => -1e30 < from && from < to && to < 1e30);
  return isSound ? ranges : null;
}

/* At most about `count` round numbers in the range, and the distance between them. */
function evenTicks([from, to], count) {
  const rough = (to - from) / count,
    power = 10 ** Math.floor(Math.log10(rough)),
    step = power * ([1, 2, 5].find((digit) => digit * power >= rough) || 10),
    first = Math.ceil(from / step);
  return {step, ticks: Array.from({length: Math.floor(to / step) - first + 1}, (_, index) => (first + index) * step)};
}

/* By name: how many letters it shares with the most similar one. */
function nameForks(names) {
  const sorted = [...new Set(names)].sort(),
    forks = new Map();
  sorted.forEach((name, index) => {
    const shared = (other = '') => {
      let length = 0;
      while (length < name.length && name[length] === other[length]) length++;
      return length;
    };
    forks.set(name, Math.max(shared(sorted[index - 1]), shared(sorted[index + 1])));
  });
  return forks;
}

/* Gives a function that cuts one of these names to a length. Kernels' names share long beginnings, so it keeps the word
   in which the name parts from the most similar one. */
function nameCutter(names) {
  const forks = nameForks(names);
  return (name, length) => {
    const fork = forks.get(name) || 0;
    if (name.length <= length) return name;
    if (fork < length - 1) return `${name.slice(0, length - 1)}…`;
    const head = length < 16 ? 0 : Math.floor(length / 4),
      room = length - head - 1;
    let word = fork;
    while (word > fork - room + 2 && /[A-Za-z0-9]/.test(name[word - 1])) word--;
    const fits = name.length - word <= room,
      rest = fits ? name.slice(-room) : `${name.slice(word, word + room - 1)}…`;
    if (!head && !fits) return `${name.slice(0, length - 1)}…`; // a few letters from the middle would say nothing
    return `${name.slice(0, head)}…${rest}`;
  };
}

function onceAFrame(action) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      action();
    });
  };
}

/* Places and distances are in pixels. A press is a click, at the place of the press, until it has moved a few. */
function onGestures(node, {drag, click, hover, zoom}) {
  const STILL_PIXELS = 5;
  const place = (event) => {
    const box = node.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  let pressed = null,
    isDragging = false;
  node.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    [pressed, isDragging] = [place(event), false];
    node.setPointerCapture(event.pointerId);
  });
  node.addEventListener('pointermove', (event) => {
    const [x, y] = place(event);
    if (!pressed) return hover && hover([x, y]);
    isDragging = isDragging || Math.hypot(x - pressed[0], y - pressed[1]) > STILL_PIXELS;
    if (!isDragging) return;
    drag([x - pressed[0], y - pressed[1]]);
    pressed = [x, y];
  });
  node.addEventListener('click', (event) => {
    const at = pressed;
    pressed = null;
    if (at && !isDragging) click(at, event.detail > 1);
  });
  node.addEventListener('lostpointercapture', () => isDragging && (pressed = null));
  node.addEventListener('pointercancel', () => (pressed = null));
  node.addEventListener('pointerleave', () => hover && hover(null));
  node.addEventListener(
    'wheel',
    (event) => {
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (event.ctrlKey && zoom) zoom(Math.exp(clamped(event.deltaY / 100, -0.3, 0.3)), place(event));
      else if (isSideways) drag([-event.deltaX, 0]);
      else return; // the page scrolls
      event.preventDefault();
    },
    {passive: false},
  );
}

/* `actions` go by the key's name, with "Shift+" before that of an arrow. */
function onKeys(node, actions) {
  node.tabIndex = 0;
  node.addEventListener('keydown', (event) => {
    const name =
      (event.shiftKey && event.key.startsWith('Arrow') ? 'Shift+' : '') + (event.key === '=' ? '+' : event.key);
    if (!actions[name] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[name]();
  });
}

const zoomButtons = (actions, whole) => [
  control('+', actions['+'], {'aria-label': 'Zoom in'}),
  control('−', actions['-'], {'aria-label': 'Zoom out'}),
  control(whole, actions[0]),
];

/* pairs: [keys with spaces between, what they do]. */
const keyHint = (pairs) =>
  element(
    'p',
    {class: 'faint keys'},
    pairs.map(([keys, does]) =>
      element(
        'span',
        {},
        keys.split(' ').map((key) => element('kbd', {}, key)),
        ` ${does}`,
      ),
    ),
  );

document.addEventListener('keydown', (event) => {
  const id = {t: 'timeline', r: 'roofline'}[event.key];
  if (!id || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!event.target.matches('input, select') && !document.querySelector('dialog')) landOn(id);
});
