/* global data, text, address, element, card, link, remark, swatch, stackedBar, baseName, goToKernel,
   launchingLine, arrowKeys, pathLinks */
/* exported sourceCard, sourceLink, hottestLine */
/* A kernel's source, with what its warps wait for beside the lines. A cost is [share, as text, stalls], and a stall
   is [words, percent, as text]. */

const STALL_TONES = 6;
const placeOfLine = (path, number) => `${baseName(path)}:${number}`;

/* Each file as {path, rows}. Code without a line table is one list of instructions, which has no path. */
function listingsOf({files, instructions}) {
  const ofLine =
    (path) =>
    ([number, code, cost, below]) => ({place: placeOfLine(path, number), number, code: text(code), cost, below});
  const ofInstruction = ([offset, code, cost], index) => ({
    place: offset || `#${index}`,
    number: offset,
    code: text(code),
    cost,
  });
  if (!files.length) return [{rows: instructions.map(ofInstruction)}];
  return files.map(({path, lines}) => ({path, rows: lines.map(ofLine(path))}));
}

/* Its place, as the address has it; nothing for a kernel without samples. */
function hottestLine({source}) {
  const rows = source ? listingsOf(source)[0].rows.filter(({cost}) => cost) : [];
  return rows.length > 0 && rows.reduce((a, b) => (b.cost[0] > a.cost[0] ? b : a)).place;
}

/* The line that a finding names, as a link to it. */
function sourceLink(side, kernel, {file, line}) {
  const listing = kernel.source && file && listingsOf(kernel.source).find(({path}) => path === file),
    row = listing && listing.rows.find(({number}) => number === line);
  const content = row && [element('span', {}, row.place), element('span', {}, row.code.trim())];
  return row && link(content, () => goToKernel(side, kernel, row.place), {class: 'go name quoted'});
}

/* The kernel's leading stalls each have a colour. */
function stallTone(source, words) {
  const place = source.cost[2].findIndex(([each]) => each === words);
  return place >= 0 && place < STALL_TONES ? `stall-${place}` : 'unknown';
}

const stallKeys = (source, stalls) =>
  element(
    'div',
    {class: 'keyed'},
    stalls
      .filter(([, percent]) => percent >= 1.5)
      .map(([words, , shown]) =>
        element('span', {}, swatch(stallTone(source, words)), `${text(words)} `, element('b', {}, text(shown))),
      ),
  );

/* `whole` is the share that fills the bar. */
function stallBar(source, [share, , stalls], whole) {
  const part = ([words, percent, shown]) => [
    (share * percent) / whole,
    stallTone(source, words),
    `${text(words)} ${text(shown)}`,
  ];
  return stackedBar(stalls.map(part));
}

function listingRow(source, {cost, code}, label, whole, attributes) {
  const leading = cost && cost[2][0];
  return element(
    'div',
    attributes,
    element('span', {class: cost && cost[0] >= 10 ? 'share hot' : 'share'}, cost && text(cost[1])),
    cost ? stallBar(source, cost, whole) : element('span', {}),
    element('span', {class: 'at'}, label),
    element('code', {}, code),
    element('span', {class: 'spent'}, leading && `${text(leading[0])} ${text(leading[2])}`),
  );
}

function lineDetails(source, row, whole) {
  const instruction = ([offset, code, cost]) =>
    listingRow(source, {cost, code: text(code)}, offset, whole, {class: 'row'});
  return element(
    'div',
    {class: 'unfolded'},
    row.cost ? stallKeys(source, row.cost[2]) : remark('Hardly any time is charged to this line.'),
    (row.below || []).map(instruction),
  );
}

/* Indentation that all the lines share only takes room. */
function unindented(rows) {
  const depths = rows.filter(({code}) => code.trim()).map(({code}) => code.length - code.trimStart().length),
    depth = Math.min(...depths);
  return rows.map((row) => ({...row, code: row.code.slice(depth)}));
}

function listingView(kernel, {path, rows}, whole, views) {
  const {source, verdict} = kernel;
  const rowView = (row, index) => {
    const findings = verdict.findings.filter(({file, line}) => path && file === path && line === row.number);
    const opens = row.cost || findings.length > 0;
    const toggle = () =>
      address.go({kernel: kernel.rank, line: address.get('line') === row.place ? '' : row.place, at: 'source'});
    const label = opens ? element('button', {class: 'plain', 'aria-label': row.place}, row.number || '·') : row.number;
    const onclick = ({target}) => opens && (target.matches('button') || getSelection().isCollapsed) && toggle();
    const view = listingRow(source, row, label, whole, {class: opens ? 'row sampled' : 'row', onclick});
    if (opens) views.push({row, view, button: label});
    return [
      path &&
        index > 0 &&
        row.number > rows[index - 1].number + 1 &&
        element('div', {class: 'row skip'}, element('span', {class: 'at'}, '⋯')),
      view,
      findings.map((finding) => element('p', {class: 'callout'}, `${text(finding.text)} ${text(finding.worth)}`)),
    ];
  };
  const titles = [
    ['share', 'Share'],
    ['', ''],
    ['at', path ? 'Line' : 'Offset'],
    ['name', path || 'The instructions with the most time'],
    ['spent', 'Mostly spent on'],
  ];
  return element(
    'div',
    {class: 'listing'},
    element(
      'div',
      {class: 'row titles'},
      titles.map(([style, title]) => element('span', {class: style}, title)),
    ),
    unindented(rows).map(rowView),
  );
}

function whyNoSource(run, kernel) {
  if (!run.hasSamples)
    return "The recording has no PC samples. 'rafter profile -b pc' takes them, and then this shows the lines on which each kernel waits.";
  if (run.isCombined) return 'Source lines are shown for single kernels, so not with --combined.';
  if (kernel.source === false)
    return 'This kernel is too far down the list to have its lines here; see --max-stat-num.';
  return "No PC samples fell in this kernel. 'rafter profile -b pc' samples for the whole run.";
}

function sourceCard(side, kernel) {
  const {source} = kernel;
  if (!source) return card('source', 'Source', remark(whyNoSource(data.runs[side], kernel)));
  const listings = listingsOf(source),
    views = [],
    whole = Math.max(...listings.flatMap(({rows}) => rows.map(({cost}) => (cost ? cost[0] : 0))));
  const body = element(
      'div',
      {},
      listings.map((listing) => listingView(kernel, listing, whole, views)),
    ),
    settle = arrowKeys(body);

  function markLine() {
    const find = (place) => views.find(({row}) => row.place === place),
      chosen = find(address.get('line')),
      stop = chosen || views.find(({button}) => button === document.activeElement) || find(hottestLine(kernel));
    body.querySelectorAll('.unfolded').forEach((old) => old.remove());
    for (const each of views) {
      each.view.classList.toggle('chosen', each === chosen);
      each.button.setAttribute('aria-expanded', each === chosen);
    }
    if (chosen) chosen.view.after(lineDetails(source, chosen.row, whole));
    settle(stop && stop.button);
  }

  address.watch(body, ['line'], markLine);
  markLine();
  return card(
    'source',
    `Source of kernel ${kernel.rank}`,
    element('span', {class: 'faint'}, source.total),
    element(
      'div',
      {class: 'split'},
      element('span', {class: 'faint'}, 'Whole kernel'),
      stallBar(source, source.cost, 100),
      stallKeys(source, source.cost[2]),
    ),
    source.notes.map((note) => element('p', {class: 'note'}, note)),
    !source.files.length && launchingLine(side, kernel),
    body,
    remark(
      "Shares are of the time that the kernel's warps or waves were resident, over the whole run. A wait counts for the ",
      'instruction that caused it. For all the machine code: ',
      element('code', {}, `rafter annotate PATH -k ${kernel.rank} --instructions`),
    ),
    pathLinks([`Kernel ${kernel.rank}`, 'detail'], ['Its metrics', 'metrics']),
  );
}
