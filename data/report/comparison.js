/* global data, address, shownSide, chosenKernel, kernelByRank, element, table, card, link, remark, counted, swatch,
   metricOf, metricTrees, showDialog, arrowKeys, partTitle, partTone, findingLabel,
   kernelLink, zoomInOtherRun, ROWS_AT_FIRST */
/* exported comparisonCard, partnerOf, switchRun */
/* What changed since the baseline. Pairs of values are [baseline, new]. */

const RUN_TITLES = ['Baseline', 'New'];
const kernelsOfPair = ({kernels}) => [data.runs[1].kernels[kernels[0]], data.runs[0].kernels[kernels[1]]];

function partnerOf(side, kernel) {
  const pairs = data.comparison ? data.comparison.pairs.map(kernelsOfPair) : [];
  return (pairs.find((pair) => pair.includes(kernel)) || [])[side];
}

/* The other run opens on the same kernel and code. A kernel that it lacks is remembered for the way back. */
function switchRun() {
  const side = shownSide(),
    kernel = chosenKernel(side),
    returning = kernelByRank(1 - side, address.get('absent')),
    partner = returning || partnerOf(side, kernel);
  address.go({
    run: side ? '' : 'baseline',
    kernel: partner ? partner.rank : '',
    absent: partner ? '' : kernel.rank,
    ...zoomInOtherRun(side),
  });
}

const changeTone = ({significant, slower, noise}) => (!significant || !noise ? 'faint' : slower ? 'slower' : 'faster');

/* `what` there were too few of, where the noise is not known. */
function noiseWords(change, what) {
  if (!change.noise) return `too few ${what} to tell it from noise`;
  return `${change.significant ? 'beyond' : 'within'} the noise of ±${change.noiseShare}`;
}

function changeNumber(title, change, noiseNote, ...more) {
  const [before, after] = change.times;
  const explain = () =>
    showDialog(
      title,
      element(
        'p',
        {class: 'lead'},
        `From ${before} in the baseline to ${after} now: ${change.difference}, or ${change.change}.`,
      ),
      more,
      element(
        'p',
        {},
        change.noise
          ? `A change of up to ${change.noise} (${change.noiseShare}) could be chance. ${noiseNote}`
          : noiseNote,
      ),
    );
  return element('button', {class: `number ${changeTone(change)}`, onclick: explain}, change.change);
}

function totalChange(title, change, what, noiseNote) {
  return element(
    'div',
    {},
    element('span', {class: 'faint'}, title),
    element('div', {class: 'large'}, `${change.times.join(' → ')} `, changeNumber(title, change, noiseNote)),
    element('span', {class: 'faint'}, noiseWords(change, what)),
  );
}

function stepParts({parts, comparable}) {
  const row = ({id, times, difference}) => [[swatch(partTone(id)), partTitle(id)], ...times, difference];
  return [
    !comparable &&
      element('p', {class: 'note'}, 'The two steps differ widely in their launches, and may not be the same loop.'),
    element(
      'div',
      {id: 'step-parts'},
      table([['Part of the step', 'left'], ['Baseline'], ['New'], ['Change']], parts.map(row)),
    ),
  ];
}

function causeView(pair, cause) {
  const kernels = kernelsOfPair(pair);
  const explain = () =>
    showDialog(
      cause.title,
      kernels.map((kernel, at) => [
        element('h3', {}, `${RUN_TITLES[at]}: ${cause.values[at]}`),
        metricOf(kernel, cause.key)
          ? metricTrees(kernel, [cause.key])
          : remark('This kernel is too far down the list to have its arithmetic here; see --max-stat-num.'),
      ]),
    );
  return element(
    'div',
    {},
    cause.finding &&
      element(
        'b',
        {},
        pair.slower ? 'New: ' : 'Fixed: ',
        findingLabel(cause.finding).toLowerCase(),
        cause.line && ` at ${cause.line}`,
        '. ',
      ),
    `${cause.title}: `,
    element('button', {class: 'number', onclick: explain}, cause.values.join(' → ')),
  );
}

function pairOutcome(pair) {
  const [before, after] = kernelsOfPair(pair),
    bounds = before && after ? [before, after].map(({verdict}) => verdict.bound) : [];
  const words = {appeared: 'only in the new run', vanished: 'only in the baseline', untimed: 'has no time'}[
    pair.status
  ];
  if (words) return element('span', {class: 'faint'}, words);
  return [
    element('div', {class: changeTone(pair)}, pair.significant && `${pair.status}, `, noiseWords(pair, 'launches')),
    pair.once &&
      element('div', {}, `It overlaps other kernels. With that time counted once: ${pair.once.join(' → ')}.`),
    pair.causes.map((cause) => causeView(pair, cause)),
    pair.significant &&
      !pair.causes.length &&
      element('div', {class: 'faint'}, 'No metric that both runs have accounts for it.'),
    pair.significant &&
      bounds[0] !== bounds[1] &&
      !bounds.includes('unknown') &&
      element('div', {}, `It was ${bounds[0]}-bound and is now ${bounds[1]}-bound.`),
  ];
}

/* Where the runs differ in their number of steps, totals would mostly compare their lengths. */
const effectTitle = () => (data.comparison.stepCounts ? 'In a step' : 'In all');

function pairRow(side, pair) {
  const kernels = kernelsOfPair(pair),
    own = kernels[1 - side] ? side : 1 - side,
    kernel = kernels[1 - own],
    [before, after] = pair.launches.map((count) => count.toLocaleString('en'));
  const noiseNote = pair.noise
    ? "That comes from the spread of the kernel's launches, and a floor for drift between runs."
    : 'A kernel with under five launches and under 1 % of the time is not judged, unless -k chooses it.';
  const launches = element(
    'p',
    {},
    `These are means of ${before} and ${counted(pair.launches[1], 'launch', 'launches')}. ${effectTitle()}, the kernel's time changed by ${pair.total}.`,
  );
  return [
    kernelLink(own, kernel),
    ...pair.times,
    pair.change === '-' ? '' : changeNumber(kernel.shortName, pair, noiseNote, launches),
    before === after ? after : `${before} → ${after}`,
    pair.total,
    pairOutcome(pair),
  ];
}

function comparisonCard(side) {
  const {total, step, stepCounts, once, pairs} = data.comparison;
  const columns = [
    ['Kernel', 'wide minor'],
    ['Baseline'],
    ['New'],
    ['Change'],
    ['Launches'],
    [effectTitle(), 'spare'],
    ['Outcome', 'prose'],
  ];
  const view = element('div', {class: 'scroll', id: 'pairs'}),
    settle = arrowKeys(view);
  const list = (shown) => {
    view.replaceChildren(
      table(
        columns,
        shown.map((pair) => pairRow(side, pair)),
      ),
    );
    settle();
  };
  const showAll = ({target}) => {
    list(pairs);
    view.querySelectorAll('.kernel')[ROWS_AT_FIRST].focus();
    target.remove();
  };
  list(pairs.slice(0, ROWS_AT_FIRST));
  return card(
    'comparison',
    'Against the baseline',
    element('span', {class: 'faint name'}, `${data.runs[1].path} → ${data.runs[0].path}`),
    element(
      'div',
      {class: 'changes'},
      step &&
        totalChange("Step, without the profiler's time", step, 'steps', 'Times are means of the steady steps.'),
      total.change !== '-' &&
        !stepCounts &&
        totalChange('Kernel time in all', total, 'launches', "That comes from the spread of each kernel's launches."),
      step && element('div', {}, stepParts(step)),
    ),
    stepCounts &&
      remark(
        `The runs have ${stepCounts.map(Math.round).join(' and ')} steps, so their total times are not compared. `,
        'The table below includes start-up, unless the report was made with --steps steady.',
      ),
    once &&
      remark(`Kernels overlap, and their times include waiting for each other. Counted once: ${once.join(' → ')}.`),
    element('h3', {}, 'Time for each launch, clear changes first'),
    view,
    pairs.length > ROWS_AT_FIRST &&
      element('p', {}, link(`Show all ${pairs.length.toLocaleString('en')} kernels`, showAll)),
  );
}
