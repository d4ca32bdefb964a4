/* global data, address, shownSide, element, control, card, swatch, goTo, goToKernel, clamped, rangeWithin, rangeZoomed,
   rangeMoved, rangesInAddress, evenTicks, onGestures, onKeys, zoomButtons, onceAFrame, keyHint, timelineOf, barEnd,
   barsBetween, barNear, subjectOf, barName, paintTimeline, WIDE_BAR_PIXELS, spanText, momentText, readingText,
   stepRemark, describeBar, IDLE_MEANINGS */
/* exported timelineCard, showInTimeline */
/* The timeline's card. The address holds the visible range as `time`, and the marked bar as `mark`. */

const NARROWEST_NS = 200;

function rangeAround({lane, index}, margin) {
  const extra = margin * lane.duration[index];
  return [lane.start[index] - extra, barEnd(lane, index) + extra];
}

const stepRange = (steps, index) => rangeAround({lane: steps, index}, 0.01);
const middleOf = ({lane, index}) => lane.start[index] + lane.duration[index] / 2;
const timeKey = (timeline, range) => rangeWithin(range, timeline.limits, NARROWEST_NS).map(Math.round).join('_');
const markKey = ({lane, index}) => `${lane.timeline.lanes.indexOf(lane)}_${index}`;

/* It opens on a typical step. A link to another run's timeline may lie outside this one. */
function visibleTime(timeline) {
  const {steps, limits, kept} = timeline,
    [asked] = rangesInAddress('time', 1) || [],
    typical = steps ? steps.typical - steps.first : NaN;
  const usual = steps && typical < steps.count ? stepRange(steps, typical) : kept || limits;
  return rangeWithin(asked && asked[0] < limits[1] && asked[1] > limits[0] ? asked : usual, limits, NARROWEST_NS);
}

function markedBar(timeline) {
  const [, place, index] = (address.get('mark').match(/^(\d+)_(\d+)$/) || []).map(Number),
    lane = timeline.lanes[place];
  return lane && index < lane.count ? {lane, index} : null;
}

/* `pixel` is the time in one. Of bars that are too narrow to aim at, the longest is meant. */
function barAt(timeline, ns, y, pixel) {
  const lane = timeline.lanes.find(({top, height}) => y >= top && y < top + height);
  if (!lane) return null;
  const row = Math.floor((y - lane.top) / lane.rowHeight),
    slack = lane.kind === 'track' ? 0 : 2 * pixel;
  let best = null,
    bestScore = -1;
  barsBetween(lane, [ns - slack, ns + slack], (index) => {
    const isWide = lane.duration[index] >= WIDE_BAR_PIXELS * pixel,
      isInside = lane.start[index] <= ns && ns < barEnd(lane, index),
      score = !isWide ? lane.duration[index] : isInside ? Infinity : -1;
    if (lane.row[index] === row && score > bestScore) [best, bestScore] = [{lane, index}, score];
  });
  return best;
}

/* The longest bar that passes the test: of those in the visible time, if any is there. */
function longestBar(timeline, test) {
  let best = null;
  for (const range of [visibleTime(timeline), timeline.limits]) {
    for (const lane of timeline.lanes.filter((each) => each.caller))
      barsBetween(lane, range, (index) => {
        if (test(subjectOf({lane, index})) && (!best || lane.duration[index] > best.lane.duration[best.index]))
          best = {lane, index};
      });
    if (best) break;
  }
  return best;
}

/* Leads to a step by its number, or to the longest launch of a kernel or gap of a cause. */
function showInTimeline(side, {step, kernel, cause}) {
  const timeline = timelineOf(side);
  if (!timeline) return;
  if (side !== shownSide()) address.go({run: side ? 'baseline' : ''});
  const {steps} = timeline,
    index = steps ? step - steps.first : NaN;
  const bar =
    index >= 0 && index < steps.count
      ? {lane: steps, index}
      : longestBar(timeline, (each) => (kernel ? each.kernel === kernel : each.kind === 'idle' && each.name === cause));
  const range = bar ? rangeAround(bar, bar.lane === steps ? 0.01 : 2) : timeline.limits;
  goTo('timeline', {time: timeKey(timeline, range), mark: bar ? markKey(bar) : ''});
}

/* What the keys and the mouse can do. */
function timelineActions(side, timeline) {
  const {lanes, steps} = timeline,
    visible = () => visibleTime(timeline),
    centre = () => (visible()[0] + visible()[1]) / 2;
  const show = (range) => address.adjust({at: 'timeline', time: timeKey(timeline, range)}),
    jump = (range) => address.go({at: 'timeline', time: timeKey(timeline, range)});

  function mark(bar) {
    const [from, to] = visible(),
      inSight = Math.min(barEnd(bar.lane, bar.index), to) - Math.max(bar.lane.start[bar.index], from),
      isHidden = inSight < Math.min(bar.lane.duration[bar.index], (to - from) / 20),
      start = middleOf(bar) - (to - from) / 2;
    address.adjust({
      at: 'timeline',
      mark: markKey(bar),
      ...(isHidden && {time: timeKey(timeline, [start, start + to - from])}),
    });
  }

  /* The first key marks the first launch in sight. */
  const fromMark = (action) => () => {
    const bar = markedBar(timeline),
      [from, to] = visible();
    if (bar && barEnd(bar.lane, bar.index) >= from && bar.lane.start[bar.index] <= to) return action(bar);
    const lane = (bar && bar.lane) || lanes.find(({kind}) => kind === 'stream') || lanes[0],
      inSight = lane.start.findIndex((start) => start >= from && start <= to);
    mark(inSight >= 0 ? {lane, index: inSight} : barNear(lane, from));
  };
  const along = (by) => fromMark(({lane, index}) => mark({lane, index: clamped(index + by, 0, lane.count - 1)}));

  /* Passes over lanes that have nothing in sight. */
  const across = (by) =>
    fromMark((bar) => {
      const [from, to] = visible(),
        ns = (Math.max(bar.lane.start[bar.index], from) + Math.min(barEnd(bar.lane, bar.index), to)) / 2;
      for (let place = lanes.indexOf(bar.lane) + by; lanes[place]; place += by) {
        const {lane, index} = barNear(lanes[place], ns);
        if (barEnd(lane, index) > from && lane.start[index] < to) return mark({lane, index});
      }
    });

  function zoom(scale) {
    const [from, to] = visible(),
      bar = markedBar(timeline),
      about = bar ? (middleOf(bar) - from) / (to - from) : NaN;
    show(rangeZoomed([from, to], scale, about >= 0 && about <= 1 ? about : 0.5, NARROWEST_NS));
  }

  function open(bar) {
    const {kernel} = subjectOf(bar) || {};
    if (kernel) goToKernel(side, kernel);
    else jump(rangeAround(bar, bar.lane === steps ? 0.01 : 0.25));
  }

  const stepBy = (by) => () =>
    steps && show(stepRange(steps, clamped(barNear(steps, centre()).index + by, 0, steps.count - 1)));
  const keys = {
    ArrowLeft: along(-1),
    ArrowRight: along(1),
    ArrowUp: across(-1),
    ArrowDown: across(1),
    'Shift+ArrowLeft': () => show(rangeMoved(visible(), -0.25)),
    'Shift+ArrowRight': () => show(rangeMoved(visible(), 0.25)),
    '+': () => zoom(0.5),
    '-': () => zoom(2),
    0: () => jump(timeline.limits),
    '[': stepBy(-1),
    ']': stepBy(1),
    z: fromMark((bar) => jump(rangeAround(bar, 0.25))),
    Enter: fromMark(open),
    Escape: () => address.adjust({mark: ''}),
  };
  return {keys, show, jump, open};
}

/* `update` shows the step that fills the view, if one does. */
function stepChooser(timeline, actions) {
  const {steps} = timeline;
  const options = Array.from(steps.start, (_, index) => {
    const words = [barName(steps, index), spanText(steps.duration[index]), stepRemark(steps, index)];
    return element('option', {value: index}, words.filter(Boolean).join(', '));
  });
  const select = element(
    'select',
    {'aria-label': 'Step', onchange: () => actions.jump(stepRange(steps, Number(select.value)))},
    element('option', {value: '', hidden: ''}, 'Go to a step'),
    options,
  );
  return {
    controls: [
      control('‹', actions.keys['['], {'aria-label': 'Previous step'}),
      select,
      control('›', actions.keys[']'], {'aria-label': 'Next step'}),
    ],
    update(range) {
      const {index} = barNear(steps, (range[0] + range[1]) / 2);
      select.value = timeKey(timeline, range) === timeKey(timeline, stepRange(steps, index)) ? index : '';
    },
  };
}

function laneTitles({headings, lanes}) {
  const at = (top, kind, title, ...more) =>
    element('div', {class: kind, style: `top: ${top}px`, title}, element('span', {}, title), more);
  return [
    headings.map(({title, top}) => at(top, 'owner', title)),
    lanes.map((lane) =>
      lane.kind === 'track'
        ? at(lane.top, 'scaled', lane.title, element('small', {}, `0 to ${readingText(lane, lane.most)}`))
        : at(lane.top, 'lane', lane.title),
    ),
  ];
}

function timelineLegend({subjects}) {
  const entry = (tone, words, title) =>
    element('span', {title}, swatch(tone), words);
  const keyOf = (title, kind, entryOf) => {
    const tones = new Set(subjects.filter((subject) => subject.kind === kind).map(({tone}) => tone));
    return tones.size > 0 && element('span', {}, title, [...tones].sort().map(entryOf));
  };
  return element(
    'p',
    {class: 'faint legend'},
    keyOf('Kernels, by bound:', 'launch', (tone) => entry(tone, tone === 'accent' ? 'unknown' : tone)),
    keyOf('', 'copy', (tone) => entry(tone, 'Copies and memsets')),
    keyOf('Idle, by cause:', 'idle', (tone) => {
      const cause = tone.replace('cause-', '');
      return entry(tone, cause, IDLE_MEANINGS[cause]);
    }),
  );
}

function timelineLimits({kept, omittedGpus, omittedThreads}) {
  const [from, to] = (kept || []).map((ns) => momentText(ns, (kept[1] - kept[0] + 1) / 100));
  return [
    kept &&
      `The run is too long for one page, so this one has single launches and calls only from ${from} to ${to}. To see another part, give rafter report --steps, or --from and --to.`,
    omittedGpus > 0 && `GPUs left out: ${omittedGpus}. --gpu-id or --pid chooses others.`,
    omittedThreads > 0 && `Host threads left out: the ${omittedThreads} with the fewest calls. rafter export has all.`,
  ].map((words) => words && element('p', {class: 'note'}, words));
}

function timelineCard(side) {
  const timeline = timelineOf(side);
  if (!timeline) return null;
  const {limits} = timeline,
    actions = timelineActions(side, timeline),
    chooser = timeline.steps && stepChooser(timeline, actions);
  const canvas = element('canvas', {
    style: `height: ${timeline.height}px`,
    role: 'application',
    'aria-label': 'Timeline. The arrow keys go from bar to bar, and plus and minus zoom.',
  });
  const thumb = element('span', {}),
    whole = element('div', {class: 'whole', title: 'The visible part of the run'}, thumb),
    shown = element('span', {class: 'shown'}),
    axis = element('div', {class: 'axis'}),
    sheet = element('div', {class: 'sheet'}, element('div', {class: 'lanes'}, canvas, laneTitles(timeline))),
    readout = element('div', {class: 'readout', 'aria-live': 'polite'});
  let pointed = null;

  const redraw = onceAFrame(() => {
    const range = visibleTime(timeline),
      size = range[1] - range[0],
      width = canvas.clientWidth;
    if (!width) return;
    const {ticks, step} = evenTicks(range, Math.max(width / 90, 2)),
      magnitude = Math.max(...range.map(Math.abs));
    paintTimeline(canvas, timeline, range, ticks, [markedBar(timeline), pointed].filter(Boolean));
    axis.style.width = `${width}px`;
    axis.replaceChildren(
      ...ticks
        .map((tick) => [momentText(tick, step, magnitude), ((tick - range[0]) / size) * width])
        .filter(([words, left]) => left + 7 * words.length + 4 < width)
        .map(([words, left]) => element('span', {style: `left: ${Math.round(left)}px`}, words)),
    );
    const percent = (ns) => (100 * ns) / (limits[1] - limits[0]);
    thumb.style.cssText = `width: ${percent(size)}%; margin-left: min(${percent(range[0] - limits[0])}%, 100% - 4px)`;
    shown.textContent = `${spanText(size)} of ${spanText(limits[1] - limits[0])}`;
    if (chooser) chooser.update(range);
  });

  function attendTo(bar) {
    pointed = bar;
    const described = bar || markedBar(timeline),
      hint =
        'Point at a bar to read it, or use the arrow keys. A click keeps it here; a double click opens its kernel.';
    readout.replaceChildren(...(described ? describeBar(side, described) : [element('p', {class: 'faint'}, hint)]));
    redraw();
  }

  function showMark() {
    attendTo(null);
    const {lane} = markedBar(timeline) || {};
    if (lane)
      sheet.scrollTop = clamped(sheet.scrollTop, lane.top + lane.height + 4 - sheet.clientHeight, lane.top - 26);
  }

  function barUnder([x, y]) {
    const [from, to] = visibleTime(timeline),
      pixel = (to - from) / canvas.clientWidth;
    return barAt(timeline, from + x * pixel, y, pixel);
  }

  onKeys(canvas, actions.keys);
  onGestures(canvas, {
    drag: ([dx]) => actions.show(rangeMoved(visibleTime(timeline), -dx / canvas.clientWidth)),
    zoom: (scale, [x]) => actions.show(rangeZoomed(visibleTime(timeline), scale, x / canvas.clientWidth, NARROWEST_NS)),
    hover(place) {
      const bar = place && barUnder(place);
      if ((bar && markKey(bar)) !== (pointed && markKey(pointed))) attendTo(bar);
    },
    click(place, isDouble) {
      const bar = barUnder(place);
      if (bar && isDouble) actions.open(bar);
      else address.adjust({at: 'timeline', mark: bar ? markKey(bar) : ''});
    },
  });
  const slide = (by) => actions.show(visibleTime(timeline).map((ns) => ns + by)),
    timeIn = (pixels) => (pixels / whole.clientWidth) * (limits[1] - limits[0]);
  onGestures(whole, {
    drag: ([dx]) => slide(timeIn(dx)),
    click: ([x]) => slide(limits[0] + timeIn(x) - visibleTime(timeline).reduce((from, to) => (from + to) / 2)),
  });
  address.watch(canvas, ['time'], redraw);
  address.watch(canvas, ['mark'], showMark);
  new ResizeObserver(showMark).observe(canvas);
  canvas.addEventListener('themechange', redraw);
  attendTo(null);

  return card(
    'timeline',
    'Timeline',
    [
      chooser && element('span', {class: 'together'}, chooser.controls),
      element('span', {class: 'together'}, zoomButtons(actions.keys, 'Whole run')),
    ],
    element('div', {class: 'view'}, whole, element('div', {class: 'ruler'}, shown, axis), sheet),
    readout,
    timelineLegend(timeline),
    keyHint([
      ['t', 'come here'],
      ['← → ↑ ↓', 'bar to bar'],
      ['Enter', 'open'],
      ['z', 'zoom to it'],
      ...(chooser ? [['[ ]', 'step']] : []),
      ['+ − 0', 'or Ctrl and wheel: zoom'],
      ['Shift', 'and arrows, or drag: move'],
    ]),
    timelineLimits(data.runs[side].timeline),
  );
}
