/* global text, element, badge, swatch, goToKernel, barEnd, subjectOf, barName, linkedBars */
/* exported spanText, momentText, readingText, stepRemark, describeBar, IDLE_MEANINGS */
/* What the timeline says about one bar. */

const IDLE_MEANINGS = {
  input: 'The host was waiting for the DataLoader.',
  host: 'The host was doing other work, and made no call to the GPU.',
  launch: 'The next launch was still on its way from the host, or the GPU was starting it.',
  sync: 'The host was waiting for the GPU, or was late because it had waited.',
  copy: 'The host was in a call that copies to or from the GPU.',
  allocation: 'The host was allocating or freeing memory.',
  compile: 'The host was compiling, autotuning or loading code.',
  profiler: 'The profiler held the program up.',
  unknown: 'What the host did was not recorded, or queued work was waiting for something else.',
};

const timeUnitOf = (ns) =>
  [
    [1e9, 's'],
    [1e6, 'ms'],
    [1e3, 'us'],
  ].find(([size]) => ns >= 0.9995 * size) || [1, 'ns'];

/* A length of time to three digits, as the command line gives it. */
function spanText(ns) {
  const [size, unit] = timeUnitOf(ns),
    value = ns / size;
  return `${size === 1 || value >= 99.95 ? value.toFixed(0) : value.toPrecision(3)} ${unit}`;
}

/* A place in time, down to `resolution`, in the unit that suits `magnitude`. */
function momentText(ns, resolution, magnitude = Math.abs(ns)) {
  const [size, unit] = timeUnitOf(magnitude);
  return `${(ns / size).toFixed(Math.max(Math.ceil(Math.log10(size / resolution) - 1e-9), 0))} ${unit}`;
}

const readingText = (lane, value) =>
  `${value.toLocaleString('en', {maximumFractionDigits: value < 100 ? 1 : 0})} ${lane.unit}`;

function stepRemark(lane, index) {
  const step = lane.first + index;
  return lane.chosen || !lane.numbered || step >= lane.steady ? '' : 'start-up';
}

function callerFacts({lane, index}) {
  const caller = lane.timeline.callers[lane.caller[index]],
    [operator, inputs, module, line, within] = caller.slice(0, 5).map(text);
  return [
    ['Line', line && within ? `${line} in ${within}` : line],
    ['Operator', operator && caller[5] ? `${operator}, backward` : operator],
    ['Module', module],
    [
      'Tensors',
      inputs
        .split(';')
        .filter((input) => input.includes('['))
        .join(' '),
    ],
    ['Range', lane.range[index] && text(lane.range[index] - 1)],
  ];
}

function linkFact(bar) {
  const linked = linkedBars(bar),
    [first] = linked;
  if (!first) return [];
  const name = barName(first.lane, first.index),
    later = first.lane.start[first.index] - bar.lane.start[bar.index],
    when = `${spanText(Math.abs(later))} ${later < 0 ? 'earlier' : 'later'}`;
  if (bar.lane.kind !== 'host') return ['Call', `${name}, ${when}`];
  return ['Starts', linked.length > 1 ? `${linked.length} kernels and copies` : `${name}, ${when}`];
}

function describeGap(bar, name) {
  const {lane, index} = bar;
  let first = index,
    last = index;
  while (first > 0 && barEnd(lane, first - 1) === lane.start[first]) first--;
  while (last + 1 < lane.count && barEnd(lane, last) === lane.start[last + 1]) last++;
  return {
    title: `GPU idle: ${name}`,
    remark: IDLE_MEANINGS[name],
    facts: [
      ['Whole gap', last > first && spanText(barEnd(lane, last) - lane.start[first])],
      ...(name === 'unknown' ? [] : callerFacts(bar)),
    ],
  };
}

function describeSummary({lane, index}) {
  const [longest, cause] = [lane.subject, lane.cause].map((column) => lane.timeline.subjects[column[index] - 1]);
  return {
    title: 'Summary of this stretch',
    facts: [
      ['Busy', spanText(lane.busy[index])],
      ['Main cause of idle time', cause && `${cause.name}, ${spanText(lane.idle[index])}`],
      ['Longest kernel', longest && longest.name],
    ],
  };
}

function describeReading({lane, index}) {
  const unsampled = lane.unsampled[index];
  return {
    title: `${lane.title}: ${readingText(lane, lane.tenths[index] / 10)}`,
    remark: `The whole GPU's average over ${spanText(lane.duration[index] - unsampled)}, idle time included. It is no single kernel's value.`,
    facts: [['Not sampled', unsampled && spanText(unsampled)]],
  };
}

function describeWork(bar, subject) {
  const number = bar.lane.number[bar.index],
    isOnGpu = bar.lane.kind === 'stream';
  return {
    title: barName(bar.lane, bar.index),
    remark: {
      sample: 'A sample of the stack, and the time that it stands for.',
      pause: "rafter held up this process's launches. Calls and operators during it last longer than they would.",
    }[subject.kind],
    facts: [
      ['Launch', subject.kind === 'launch' && `${number}${subject.detail && `, ${subject.detail}`}`],
      ['Bytes', subject.kind === 'copy' && number >= 0 && number.toLocaleString('en')],
      ['Path', subject.kind === 'range' && subject.detail],
      ['Stream', isOnGpu && String(subject.stream)],
      linkFact(bar),
      ...callerFacts(bar),
    ],
  };
}

function describeBar(side, bar) {
  const {lane, index} = bar,
    subject = subjectOf(bar),
    kernel = subject && subject.kernel;
  const describe = {
    step: () => ({
      title: barName(lane, index),
      remark: stepRemark(lane, index),
      facts: [['Launches', lane.launches[index].toLocaleString('en')]],
    }),
    idle: () => describeGap(bar, subject.name),
    summary: describeSummary,
    track: describeReading,
  }[lane.kind];
  const {title, remark, facts} = (describe || describeWork)(bar, subject);
  const all = [['Duration', spanText(lane.duration[index])], ['Start', momentText(lane.start[index], 100)], ...facts];
  return [
    element(
      'p',
      {},
      subject && swatch(subject.tone),
      kernel
        ? element('button', {class: 'subject', onclick: () => goToKernel(side, kernel)}, title)
        : element('b', {class: 'subject'}, title),
      kernel && kernel.verdict.bound !== 'unknown' && badge(kernel.verdict.bound),
      remark && element('span', {}, remark),
    ),
    element(
      'dl',
      {},
      all.map(([name, value]) =>
        value ? element('div', {}, element('dt', {}, name), element('dd', {}, value)) : null,
      ),
    ),
  ];
}
