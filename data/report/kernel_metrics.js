/* global data, element, table, card, remark, folded, metricOf, metricNumber, explainMetric, partnerOf, arrowKeys,
   pathLinks, judgedOf */
/* exported metricsCard */
/* One kernel's counters: the gap to peak, the instruction mix, the memory chart, AMD's L2 channels and all metrics. */

const keysUnder = (kernel, prefix) => Object.keys(kernel.metrics).filter((key) => key.startsWith(prefix));
const titled = (title, ...content) => oneStop(element('div', {}, element('h3', {}, title), content));

function oneStop(node) {
  arrowKeys(node);
  return node;
}

const stretch = (percent, style) => element('span', {class: style, style: `width: ${Math.max(percent, 0)}%`});

function waterfall(kernel) {
  const bars = kernel.waterfall;
  if (!bars.length) return null;
  const most = Math.max(...bars.map((bar) => bar.share)) / 100;
  const together = 'In the gap to peak, each factor is taken over the launches that have the counters for all of them.';
  const factor = ({key, factor: shown}) =>
    metricNumber(kernel, key, shown, shown !== metricOf(kernel, key).shown && `${together} That gives ${shown}.`);
  return titled(
    kernel.isPart ? 'Gap to peak, of the launches with most of its time' : 'Gap to peak',
    element(
      'div',
      {class: 'bars', id: 'waterfall'},
      bars.map((bar, index) => [
        element(
          'span',
          {},
          index ? ['× ', factor(bar), ` ${metricOf(kernel, bar.key).title.toLowerCase()}`] : 'Peak',
        ),
        element(
          'div',
          {class: 'track'},
          stretch(bar.share / most),
          index > 0 && stretch((bars[index - 1].share - bar.share) / most, 'lost'),
        ),
        metricNumber(
          kernel,
          bar.key,
          bar.rate,
          index > 0 && `${bars[index - 1].rate} times this share leaves ${bar.rate}.`,
        ),
      ]),
    ),
    element('p', {class: 'faint', style: 'margin-top: 10px'}, kernel.verdict.gap),
  );
}

function instructionMix(kernel) {
  const classes = keysUnder(kernel, 'mix.')
    .filter((key) => key.split('.').length === 2)
    .map((key) => ({key, ...metricOf(kernel, key)}))
    .filter(({value}) => value > 0)
    .sort((a, b) => b.value - a.value);
  return (
    classes.length > 0 &&
    titled(
      'Instruction mix',
      element(
        'div',
        {class: 'bars', id: 'mix'},
        classes.map(({key, title, value}) => [
          element('span', {}, title),
          element('div', {class: 'track'}, stretch((100 * value) / classes[0].value)),
          metricNumber(kernel, key),
        ]),
      ),
    )
  );
}

function memoryChart(kernel) {
  const {columns, parts} = kernel.chart,
    arrows = ['↑ ', '↓ ', '↕ '];
  const isKnown = ([, key]) => metricOf(kernel, key).state !== 'missing';
  // The boxes also hold launch sizes and peaks, which are known without counters. The links between them do not.
  if (!parts.some((part) => !part.title && part.values.some(isKnown))) return null;
  return titled(
    'Memory chart',
    element(
      'div',
      {class: 'chart', id: 'chart', style: `grid-template-columns: repeat(${columns}, minmax(0, 1fr))`},
      parts.map((part) => {
        const style = `grid-area: ${2 * part.level + (part.title ? 1 : 2)} / ${part.column + 1} / span 1 / span ${part.span}`;
        const entries = part.values
          .filter(isKnown)
          .map(([label, key, flow]) =>
            element(
              'span',
              {class: 'entry'},
              element('span', {class: 'faint'}, part.title ? label : arrows[flow] + label),
              metricNumber(kernel, key),
            ),
          );
        return part.title
          ? element(
              'div',
              {class: 'box', style},
              element('b', {}, part.title),
              element('div', {class: entries.length ? undefined : 'faint'}, entries.length ? entries : 'not collected'),
            )
          : element('div', {class: 'link', style}, entries);
      }),
    ),
  );
}

function channelMap(kernel) {
  const channelsOf = (stem) =>
    keysUnder(kernel, `${stem}.`)
      .filter((key) => /^\d+$/.test(key.slice(stem.length + 1)))
      .map((key) => ({key, ...metricOf(kernel, key)}));
  const stems = ['channel.requests', 'channel.hit'].filter((stem) =>
    channelsOf(stem).some(({value}) => value !== null),
  );
  return stems.map((stem) => {
    const channels = channelsOf(stem),
      sorted = channels.filter(({value}) => value !== null).sort((a, b) => a.value - b.value);
    const least = sorted[0],
      most = sorted[sorted.length - 1];
    // Shading starts from zero, so that an even load looks even.
    const shade = (value) =>
      value === null
        ? 'var(--line)'
        : `color-mix(in srgb, var(--accent) ${most.value > 0 ? 8 + (92 * value) / most.value : 8}%, var(--card))`;
    return titled(
      `L2 channels: ${most.title.toLowerCase()}`,
      element(
        'div',
        {class: 'heat'},
        channels.map(({key, value, shown}, index) =>
          element('button', {
            style: `background: ${shade(value)}`,
            title: `Channel ${index}: ${shown}`,
            'aria-label': `Channel ${index}: ${shown}`,
            onclick: () => explainMetric(kernel, [key]),
          }),
        ),
      ),
      element(
        'div',
        {class: 'scale'},
        '0',
        element('span', {style: `background: linear-gradient(to right, ${shade(0)}, ${shade(most.value)})`}),
        most.shown,
      ),
      element(
        'p',
        {class: 'faint'},
        'From ',
        metricNumber(kernel, least.key),
        ' to ',
        metricNumber(kernel, most.key),
        '; 16 channels a row.',
      ),
    );
  });
}

function metricSections(side, kernel) {
  const partner = partnerOf(side, kernel),
    sections = new Map();
  for (const key of Object.keys(kernel.metrics).filter((name) => !/\.\d+$/.test(name))) {
    const section = key.split('.')[0];
    sections.set(section, [...(sections.get(section) || []), key]);
  }
  const columns = [
    ['Metric', 'prose'],
    ['Key', 'prose'],
    ['Value'],
    ['Of peak'],
    ...(partner ? [[side ? 'New' : 'Baseline']] : []),
  ];
  const row = (key) => [
    metricOf(kernel, key).title,
    element('code', {class: 'faint'}, key),
    metricNumber(kernel, key),
    metricOf(kernel, key).share && metricNumber(kernel, key, metricOf(kernel, key).share),
    ...(partner ? [metricNumber(partner, key)] : []),
  ];
  const sectionView = ([section, keys]) => {
    const known = keys.filter((key) => metricOf(kernel, key).state !== 'missing').length;
    const summary = [
      element('span', {class: known ? undefined : 'faint'}, data.runs[side].sections[section] || section),
      element('span', {class: 'faint'}, known === keys.length ? '' : known ? ' (some missing)' : ' (missing)'),
    ];
    return folded(summary, () => oneStop(table(columns, keys.map(row))));
  };
  return folded(element('b', {}, 'All metrics'), () => [...sections].map(sectionView), {id: 'all-metrics'});
}

function metricsCard(side, kernel) {
  const title = `Metrics of kernel ${kernel.rank}`;
  if (!kernel.detailed)
    return card(
      'metrics',
      title,
      remark('It is too far down the list to have all its metrics here; see --max-stat-num.'),
    );
  return card(
    'metrics',
    title,
    kernel.judged && element('span', {class: 'faint'}, 'over all its launches, but for the gap to peak'),
    element('div', {class: 'pair'}, waterfall(judgedOf(kernel)), instructionMix(kernel)),
    memoryChart(kernel),
    element('div', {class: 'pair'}, channelMap(kernel)),
    metricSections(side, kernel),
    pathLinks([`Kernel ${kernel.rank}`, 'detail']),
  );
}
