/* global data, text, element, card, link, remark, counted, badge, toned, swatch, stackedBar, folded, goTo, pathLinks,
   explainPlainly, explainTree, explainMetric, judgedOf, figureNumber, shareOfPeak, kernelLink, flameLink, sourceLink,
   launchingLine, baseName, showInTimeline, IDLE_MEANINGS */
/* exported stepCard, partTitle, partTone, findingLabel */
/* The first card: where a step's time goes, and what to change. */

const FINDINGS_UNFOLDED = 5;
const SMALL_SAVING = 0.5; // in % of the kernels' time
const SMALLEST_PART = 0.05; // in %; less would be shown as 0.0
const PART_TITLES = {
  kernels: 'GPU at work',
  input: 'Waiting for input',
  host: 'Other host work',
  launch: 'Launching',
  sync: 'Synchronisation',
  copy: 'Copies',
  allocation: 'Allocation',
  compile: 'Compiling',
  communication: 'Collectives',
  profiler: 'Profiler',
  unknown: 'Idle, cause unknown',
};
const partTitle = (id) => PART_TITLES[id] || id;
const partTone = (id) => (id === 'kernels' ? 'working' : `cause-${id}`);
const findingLabel = (id) => id[0].toUpperCase() + id.slice(1).replace(/_/g, ' ');

/* parts: {share, shareText, tone, title, time, onclick}. */
function splitRow(id, title, parts) {
  const sorted = parts.filter(({share}) => share >= SMALLEST_PART).sort((a, b) => b.share - a.share);
  const key = (part) =>
    element(
      'button',
      {class: 'plain', onclick: part.onclick},
      swatch(part.tone),
      `${part.title} `,
      element('b', {}, part.time || part.shareText),
      part.time && element('span', {class: 'faint'}, ` ${part.shareText}`),
    );
  return element(
    'div',
    {class: 'split', id},
    element('span', {class: 'faint'}, title),
    stackedBar(sorted.map((part) => [part.share, part.tone, `${part.title}: ${part.shareText}`])),
    element('div', {class: 'keyed'}, sorted.map(key)),
  );
}

function timeSplits({step, bounds}) {
  const ofStep = (part) => ({
    ...part,
    tone: partTone(part.id),
    title: partTitle(part.id),
    onclick: () => explainPlainly(`${partTitle(part.id)}: ${part.time}`, IDLE_MEANINGS[part.id], part.about),
  });
  const ofKernels = (part) => ({
    ...part,
    tone: part.id,
    title: part.id,
    onclick: () => goTo('kernels', {filter: `bound:${part.id}`}),
  });
  return [
    step && splitRow('parts', step.hasSteps ? 'One step' : 'The run', step.parts.map(ofStep)),
    bounds.length > 0 &&
      !bounds.some(({id, share}) => id === 'unknown' && share > 50) &&
      splitRow('bounds', 'All kernels, by bound', bounds.map(ofKernels)),
  ];
}

/* Those on the run, which have an id here, are never small. */
const unfoldedFindings = ({findings}) =>
  findings
    .slice(0, FINDINGS_UNFOLDED)
    .filter((finding, at) => at === 0 || finding.id || finding.saving >= SMALL_SAVING);

const findingRow = (gain, ...content) =>
  element('li', {}, element('div', {class: 'gain'}, gain), element('div', {}, content));

function runFinding(side, finding) {
  const title = partTitle(finding.id);
  return findingRow(
    [
      element('button', {class: 'number', onclick: () => explainTree(title, finding.tree)}, finding.gain),
      `faster ${data.runs[side].step.hasSteps ? 'step' : 'run'}`,
    ],
    element(
      'div',
      {class: 'subject'},
      element('b', {}, swatch(partTone(finding.id)), title),
      flameLink(side, finding),
      finding.id !== 'communication' &&
        link('Longest gap in the timeline', () => showInTimeline(side, {cause: finding.id})),
    ),
    element('p', {}, finding.text),
    text(finding.code) &&
      element(
        'div',
        {class: 'name quoted'},
        element('span', {class: 'faint'}, baseName(text(finding.place))),
        element('span', {}, text(finding.code)),
      ),
  );
}

function kernelFinding(side, {savingText, others, ...indices}) {
  const kernel = data.runs[side].kernels[indices.kernel],
    finding = kernel.verdict.findings[indices.finding];
  const sum = others ? `${savingText} is the sum over ${others + 1} kernels, of which this one loses most. ` : '';
  const explain = () => explainMetric(judgedOf(kernel), [`advice.${finding.id}`], sum + text(finding.worth));
  return findingRow(
    [
      element(
        'span',
        {},
        'up to ',
        element('button', {class: 'number', onclick: explain}, savingText || `${finding.gain}×`),
      ),
      savingText ? 'of kernel time' : 'faster kernel',
    ],
    element(
      'div',
      {class: 'subject'},
      element('b', {}, findingLabel(finding.id)),
      kernelLink(side, kernel),
      others
        ? link(`and ${counted(others, 'more kernel')}`, () => goTo('kernels', {filter: finding.id}))
        : badge(kernel.verdict.bound),
    ),
    element('p', {}, text(finding.text)),
    sourceLink(side, kernel, finding) || (finding.id !== 'power_throttling' && launchingLine(side, kernel)),
  );
}

function findingList(side) {
  const {findings, findingsOmitted} = data.runs[side];
  const row = (one) => (one.id ? runFinding : kernelFinding)(side, one);
  const list = (part) => element('ol', {class: 'findings'}, part.map(row));
  const first = unfoldedFindings(data.runs[side]),
    rest = findings.filter((finding) => !first.includes(finding));
  return (
    findings.length > 0 && [
      element('h3', {}, 'What to change, largest gain first'),
      list(first),
      rest.length > 0 &&
        folded(counted(rest.length, 'more finding'), () => [
          list(rest),
          findingsOmitted > 0 &&
            remark(`${counted(findingsOmitted, 'smaller one is', 'smaller ones are')} shown only with the kernel.`),
        ]),
    ]
  );
}

/* A kernel that takes much of the time matters even where nothing is wrong with it. */
function largestKernels(side) {
  const {kernels} = data.runs[side],
    named = unfoldedFindings(data.runs[side]).map((finding) => !finding.others && kernels[finding.kernel]);
  const top = kernels.slice(0, 3),
    judged = top.filter((_, at) => top.slice(0, at + 1).every(({verdict}) => verdict.bound !== 'unknown')),
    largest = judged.filter((kernel) => !named.includes(kernel));
  const view = (kernel) =>
    element(
      'div',
      {style: toned(kernel.verdict.bound)},
      element(
        'div',
        {class: 'bar'},
        element('span', {}, element('b', {}, figureNumber(kernel, 'share')), ' of the time'),
        kernel.verdict.share !== null && element('span', {}, shareOfPeak(kernel), ' of peak'),
        badge(kernel.verdict.bound),
      ),
      kernelLink(side, kernel),
      kernel.operator && element('div', {class: 'faint'}, kernel.operator[1] === '100' ? 'From ' : `${kernel.operator[1]} % from `, text(kernel.operator[0])),
      element('p', {}, kernel.verdict.evidence),
      element('p', {}, kernel.verdict.next),
    );
  return (
    largest.length > 0 && [
      element(
        'h3',
        {},
        largest.length < judged.length ? 'Other kernels with much of the time' : 'The kernels with the most time',
      ),
      element('div', {class: 'cards', id: 'verdicts'}, largest.map(view)),
    ]
  );
}

function whyNoStep(run) {
  if (run.filter && run.hasTimeline)
    return `Steps are not judged under the filter ${run.filter}. A report without it has them.`;
  return (
    'This recording has no undisturbed timeline, so it has no steps or idle time. ' +
    (run.vendor === 'amd' ? 'A kernel trace of rocprofv3' : "'rafter profile' in its default mode") +
    ' or a trace of torch.profiler has one.'
  );
}

function stepCard(side) {
  const run = data.runs[side],
    {step} = run;
  return card(
    'step',
    step && step.hasSteps ? 'The step' : 'The run',
    step && step.hasSteps && link('See a step in the timeline', () => showInTimeline(side, {step: step.first})),
    step ? element('p', {class: 'lead'}, element('b', {}, step.headline), ' ', step.verdict) : remark(whyNoStep(run)),
    timeSplits(run),
    step && step.utilisation && element('p', {}, step.utilisation),
    step && step.basis && remark(step.basis),
    findingList(side),
    largestKernels(side),
    pathLinks(null, run.flames.length ? ['Which code launches the kernels', 'code'] : ['All kernels', 'kernels']),
  );
}
