/* global data, text, nameCutter, unpackColumns */
/* exported timelineOf, barEnd, keptRange, barsBetween, barNear, subjectOf, barName, linkedBars */
/* The timeline's data, unpacked and laid out. A lane holds its bars as columns, such as lane.start[index], in the order
   of time. A bar is {lane, index}. Times are in ns from the first launch. */

const ROW_HEIGHTS = {step: 20, summary: 44, stream: 22, idle: 20, host: 18, track: 40};
const ROW_LIMIT = 8; // bars that nest or overlap more deeply share the last row
const [GROUP_HEIGHT, LANE_SPACE] = [26, 4];

const barEnd = (lane, index) => lane.start[index] + lane.duration[index];

/* Each bar takes the first row that is free. `reach` is the latest end so far, by which bars are looked up. */
function unpackLane(source) {
  const lane = {...source, row: new Uint8Array(source.count), reach: new Float64Array(source.count)},
    ends = [];
  Object.assign(lane, unpackColumns(source));
  const rowLimit = lane.kind === 'stream' || lane.kind === 'host' ? ROW_LIMIT : 1;
  for (let index = 0, reach = -Infinity; index < lane.count; index++) {
    let row = 0;
    while (row + 1 < rowLimit && ends[row] > lane.start[index]) row++;
    lane.row[index] = row;
    ends[row] = barEnd(lane, index);
    lane.reach[index] = reach = Math.max(reach, ends[row]);
  }
  return Object.assign(lane, {rows: ends.length, rowHeight: ROW_HEIGHTS[lane.kind]});
}

function unpackSubjects(run) {
  const kernels = new Map(run.kernels.map((kernel) => [kernel.rank, kernel])),
    hasCounters = run.kernels.some((kernel) => !['unknown', 'launch'].includes(kernel.verdict.bound));
  return run.timeline.subjects.map(([kind, name, detail, stream, rank]) => {
    const kernel = kernels.get(rank),
      bound = kernel ? kernel.verdict.bound : 'unknown';
    const tone = {
      launch: bound === 'unknown' && !hasCounters ? 'accent' : bound, // or a plain trace would be all grey
      copy: 'cause-copy',
      idle: `cause-${text(name)}`,
      call: `cause-${text(detail)}`,
      sample: 'cause-host',
      pause: 'cause-profiler',
    }[kind];
    return {
      kind,
      name: kernel ? kernel.shortName : text(name),
      detail: text(detail),
      stream,
      rank,
      kernel,
      tone: tone || 'faint',
    };
  });
}

function unpackTimeline(run) {
  const {span, kept, groups, callers} = run.timeline,
    timeline = {kept, callers, subjects: unpackSubjects(run), lanes: [], headings: [], limits: [...span], height: 0};
  for (const group of groups.filter(({lanes}) => lanes.length)) {
    timeline.headings.push({title: group.title, top: timeline.height});
    timeline.height += GROUP_HEIGHT;
    for (const lane of group.lanes.map(unpackLane)) {
      Object.assign(lane, {timeline, group: group.title, top: timeline.height, height: lane.rows * lane.rowHeight});
      timeline.lanes.push(lane);
      timeline.height += lane.height + LANE_SPACE;
      const firstCall = lane.kind === 'host' ? lane.link.findIndex(Boolean) : -1;
      if (firstCall >= 0) timeline.limits[0] = Math.min(timeline.limits[0], lane.start[firstCall]);
    }
  }
  timeline.cutName = nameCutter(timeline.subjects.map(({name}) => name));
  timeline.steps = timeline.lanes.find((lane) => lane.kind === 'step');
  return timeline;
}

/* null for a run without one. */
function timelineOf(side) {
  const run = data.runs[side];
  if (run.timeline && !run.timeline.unpacked) run.timeline.unpacked = unpackTimeline(run);
  return run.timeline && run.timeline.unpacked;
}

/* The time for which the page has the lane's bars. The host's begin earlier than the GPU's, since it runs ahead. */
function keptRange(lane) {
  const [from, to] = lane.timeline.kept || [-Infinity, Infinity];
  if (lane.kind !== 'step') return [lane.kind === 'host' ? Math.min(from, lane.start[0]) : from, to];
  const hasLater = lane.first + lane.count < lane.total;
  return [lane.first ? lane.start[0] : -Infinity, hasLater ? barEnd(lane, lane.count - 1) : Infinity];
}

function firstAtLeast(values, least) {
  let low = 0;
  for (let high = values.length; low < high;) {
    const middle = (low + high) >> 1;
    if (values[middle] < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

/* Calls `visit` with the index of each bar that touches the range. */
function barsBetween(lane, [from, to], visit) {
  for (let index = firstAtLeast(lane.reach, from); index < lane.count && lane.start[index] <= to; index++)
    if (lane.start[index] + lane.duration[index] >= from) visit(index);
}

/* The innermost bar at that time, or else the nearest. */
function barNear(lane, ns) {
  let index = -1;
  barsBetween(lane, [ns, ns], (inside) => (index = inside));
  if (index >= 0) return {lane, index};
  const next = firstAtLeast(lane.start, ns),
    isNearer = next < lane.count && (!next || lane.start[next] - ns < ns - barEnd(lane, next - 1));
  return {lane, index: isNearer ? next : next - 1};
}

/* Steps, summaries and tracks have none. */
const subjectOf = ({lane, index}) => (lane.caller ? lane.timeline.subjects[lane.subject[index]] : null);

function barName(lane, index) {
  if (lane.kind === 'step') return lane.numbered ? `Step ${lane.first + index}` : 'A step';
  const {kind, name} = subjectOf({lane, index}),
    line = text(lane.timeline.callers[lane.caller[index]][3]);
  return kind === 'sample' ? line.slice(line.lastIndexOf('/') + 1) || 'not in your code' : name;
}

/* A launch's or copy's call, or what a call started. */
function linkedBars({lane, index}) {
  const link = lane.link && lane.link[index],
    found = [];
  for (const other of lane.timeline.lanes.filter((each) => link && each.link && each.kind !== lane.kind))
    for (let at = -1; (at = other.link.indexOf(link, at + 1)) >= 0;) found.push({lane: other, index: at});
  return found;
}
