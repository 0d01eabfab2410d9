// The script of review.html, whose data src/pipeline/review_page.cpp writes. Users' text enters the page only as
// text nodes and attribute values. Each list shows one page at a time, so its length hardly matters.
'use strict';

const $ = id => document.getElementById(id);
const rows = JSON.parse($('data').textContent);
const run = rows.pop();
const failures = rows.filter(row => 'failure' in row).map(row => row.failure);
const inputs = rows.filter(row => !('failure' in row));
const photos = inputs.filter(input => input.level === 'photo');

// ---- Data

// A kind is what has a colour of its own: a stage or, for fruit without one, a class.
const kinds = [...run.stages, ...run.classes];
for (const input of inputs) {
  input.fruit = input.fruit.map(([number, x, y, radius, score, classId, stage, ripeness, mm, cut]) => ({
    input, number, x, y, radius, score, ripeness, cut,
    kind: stage === null ? kinds[run.stages.length + classId] : kinds[stage],
    size: run.unit === 'mm' ? mm : 2 * radius,
  }));
}
const seenKinds = new Set(inputs.flatMap(input => input.fruit.map(fruit => fruit.kind)));
const shownKinds = kinds.filter((kind, i) => i < run.stages.length || !run.stages.length || seenKinds.has(kind));
if (run.stages.length && run.classes.length === 1) run.classes[0].name = 'no stage';

// Tracked frames show the same fruit again and again, so only their sequence's own fruit add up.
const counted = input => input.level === (run.tracked ? 'distinct' : 'photo') ? input.fruit : [];

const folders = new Map();
function folderAt(path) {
  if (!folders.has(path)) {
    const cut = path.lastIndexOf('/');
    const parent = path ? folderAt(path.slice(0, Math.max(cut, 0))) : null;
    const folder = {path, parent, name: path.slice(cut + 1) || run.name, children: [], inputs: []};
    folder.depth = parent ? parent.depth + 1 : 0;
    parent?.children.push(folder);
    folders.set(path, folder);
  }
  return folders.get(path);
}
const root = folderAt('');
for (const input of inputs) {
  for (let folder = folderAt(input.folder); folder; folder = folder.parent) folder.inputs.push(input);
}
const below = folder => [folder, ...folder.children.flatMap(below)];
const folderList = below(root);

const sizesOf = fruit => Float64Array.from(fruit.filter(each => each.size !== null).map(each => each.size)).sort();
const median = sorted => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
const number = value => value.toLocaleString('en');
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const sizeText = size => `${size.toFixed(run.unit === 'mm' ? 1 : 0)}\u00a0${run.unit}`;

// Round bins for all histograms. The last also takes the few fruit beyond it.
const bins = (() => {
  const sizes = sizesOf(inputs.flatMap(counted));
  const top = sizes[Math.ceil(0.995 * (sizes.length - 1))] || 1;
  const power = 10 ** Math.floor(Math.log10(top / 30));
  const width = [1, 2, 5, 10].map(factor => factor * power).find(step => 30 * step > top);
  return {width, count: Math.floor(top / width) + 1};
})();
function histogram(fruit) {
  const counts = new Array(bins.count).fill(0);
  for (const {size} of fruit) if (size !== null) ++counts[Math.min(Math.floor(size / bins.width), bins.count - 1)];
  return counts;
}

// ---- Parts of the page

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node[name] = value; else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const key = kind => html('span', {class: 'key', style: `background:${kind.colour}`});

// A line for the folder and one for the file, each cut to fit.
const nameOf = input => html('span', {class: 'name', title: input.name},
  ...input.name.split(/(?<=\/)(?=[^/]*$)/).map(part => html('span', {}, part)));

function offer(id, names, onchange) {
  for (const name of names) $(id).append(html('option', {}, name));
  $(id).onchange = onchange;
}

// Shows `items` in the element `id`, and turns its pages.
function paged(id, items, perPage, render, first = 0) {
  const turn = (name, to) => Object.assign(html('button', {onclick: () => {
    paged(id, items, perPage, render, to);
    $(`${id}-pages`).children[name === 'Next' ? 2 : 0].focus();
  }}, name), {disabled: to < 0 || to >= items.length});
  const shown = items.slice(first, first + perPage);
  $(id).replaceChildren(...shown.map(render));
  $(`${id}-pages`).replaceChildren(...(items.length <= perPage ? [items.length ? '' : 'None.'] : [
    turn('Previous', first - perPage),
    html('span', {}, `${number(first + 1)} to ${number(first + shown.length)} of ${number(items.length)}`),
    turn('Next', first + perPage)]));
}

// Stacked by kind, in the rectangle from (0, 0) to (width, height).
function bars(fruit, width, height, tallest) {
  const base = new Array(bins.count).fill(0);
  const step = width / bins.count;
  return shownKinds.flatMap(kind => histogram(fruit.filter(each => each.kind === kind)).flatMap((count, i) => {
    base[i] += count;
    const range = `${+(i * bins.width).toPrecision(6)} ${i + 1 < bins.count ? `to ${+((i + 1) * bins.width).toPrecision(6)}` : 'or more'}`;
    return count ? svg('rect', {x: i * step, y: height * (1 - base[i] / tallest), width: 0.88 * step,
                                height: height * count / tallest, fill: kind.colour, stroke: '#0007', 'stroke-width': 0.5},
                       svg('title', {}, `${range} ${run.unit}: ${number(count)} ${kind.name}`)) : [];
  }));
}

function sizePlot(kind, fruit) {
  const [width, height] = [290, 110];
  const sizes = sizesOf(fruit);
  const tallest = Math.max(1, ...histogram(fruit));
  const ticks = [];
  for (let i = 0; i <= bins.count; i += 5) {
    ticks.push(svg('text', {x: i * width / bins.count, y: height + 15, 'text-anchor': 'middle'}, +(i * bins.width).toPrecision(6)));
  }
  return html('figure', {},
    html('h3', {}, key(kind), `${kind.name}: ${number(sizes.length)}${sizes.length ? `, median ${sizeText(median(sizes))}` : ''}`),
    svg('svg', {viewBox: `-46 -10 ${width + 62} ${height + 46}`, role: 'img', 'aria-label': `Diameters of ${kind.name}`},
      svg('path', {d: `M0 0H${width}M0 ${height}H${width}`, stroke: '#ccc'}),
      svg('text', {x: -6, y: 4, 'text-anchor': 'end'}, number(tallest)),
      svg('text', {x: -6, y: height + 4, 'text-anchor': 'end'}, 0),
      svg('text', {x: width / 2, y: height + 32, 'text-anchor': 'middle'}, `diameter, ${run.unit}`),
      ...ticks, ...bars(fruit, width, height, tallest)));
}

// A part of a photo. Without overlays it is the photo itself, and the rings are drawn here.
function view(photo, box, ringed, ...marks) {
  const rings = run.overlays ? [] : ringed.map(fruit => svg('circle', {
    cx: fruit.x, cy: fruit.y, r: fruit.radius, fill: 'none', stroke: fruit.kind.colour, 'stroke-width': 2,
    'vector-effect': 'non-scaling-stroke'}));
  return html('a', {href: photo.picture, target: '_blank', 'aria-label': photo.name},
    svg('svg', {viewBox: box.join(' ')},
      svg('image', {href: photo.picture, width: photo.width, height: photo.height, preserveAspectRatio: 'none'}),
      ...marks, ...rings));
}

function fruitCard(fruit) {
  const reach = Math.max(2.2 * fruit.radius, 16);
  const shade = svg('circle', {cx: fruit.x, cy: fruit.y, r: 1.15 * fruit.radius + reach, fill: 'none',
                               stroke: '#fff4', 'stroke-width': 2 * reach});
  const facts = [`score ${fruit.score.toFixed(2)}`, fruit.ripeness !== null && `ripeness ${fruit.ripeness.toFixed(2)}`,
                 fruit.size !== null && sizeText(fruit.size), fruit.cut && 'cut by the frame'];
  return html('figure', {}, view(fruit.input, [fruit.x - reach, fruit.y - reach, 2 * reach, 2 * reach], [fruit], shade),
    html('figcaption', {}, html('b', {}, key(fruit.kind), `${fruit.number} ${fruit.kind.name}`), html('br'),
         facts.filter(Boolean).join(', '), nameOf(fruit.input)));
}

function pictureCard(input) {
  const counts = shownKinds.map(kind => [input.fruit.filter(fruit => fruit.kind === kind).length, kind.name]);
  const found = counts.filter(([count]) => count).map(each => each.join(' ')).join(', ') || 'nothing found';
  const facts = [input.level === 'video' ? 'not counted, as it was not tracked' : found, input.taken,
                 input.lacksMarker && 'no marker'];
  return html('figure', {},
    input.level === 'photo' ? view(input, [0, 0, input.width, input.height], input.fruit)
                            : html('video', {src: input.picture, controls: '', preload: 'metadata'}),
    html('figcaption', {}, html('b', {}, nameOf(input)), facts.filter(Boolean).join('; ')));
}

// ---- What is chosen

const chosenFolder = () => folderList[$('folder').selectedIndex];
const chosenKinds = () => $('kind').selectedIndex ? [shownKinds[$('kind').selectedIndex - 1]] : shownKinds;
const ofChosenKinds = fruit => $('kind').selectedIndex ? fruit.filter(each => each.kind === chosenKinds()[0]) : fruit;

const fruitOrders = {
  'the lowest score': fruit => fruit.score,
  ...(run.stages.length && {'the least clear stage': fruit =>
    fruit.ripeness === null ? 2 : Math.min(...run.cuts.map(cut => Math.abs(fruit.ripeness - cut)))}),
  'the smallest': fruit => fruit.size ?? Number.MAX_VALUE,
  'the largest': fruit => -fruit.size,
};
const photoOrders = {
  'as searched': () => 0,
  'most fruit': input => -ofChosenKinds(input.fruit).length,
  'fewest fruit': input => ofChosenKinds(input.fruit).length,
  'time taken': input => Number(input.taken?.replace(/\D/g, '')) || Number.MAX_VALUE,
};
const sortedBy = (items, rank) => items.map(item => [rank(item), item]).sort((a, b) => a[0] - b[0]).map(each => each[1]);

function showCounts() {
  const chosen = chosenFolder();
  const perPage = 40;
  const all = below(chosen);
  paged('counts', all.length <= perPage ? all : [chosen, ...chosen.children], perPage, folder => {
    const fruit = folder.inputs.flatMap(counted);
    const sized = ofChosenKinds(fruit);
    const sizes = sizesOf(sized);
    const choose = () => { $('folder').selectedIndex = folderList.indexOf(folder); showAll(); };
    const cells = [folder.inputs.filter(input => input.level === 'photo').length, fruit.length,
                   ...shownKinds.map(kind => fruit.filter(each => each.kind === kind).length)];
    return html('tr', {},
      html('td', {style: `padding-left:${0.4 + folder.depth - chosen.depth}em`}, html('button', {onclick: choose}, folder.name)),
      ...cells.map(count => html('td', {}, number(count))),
      html('td', {}, sizes.length ? sizeText(median(sizes)) : ''),
      html('td', {}, svg('svg', {viewBox: '0 0 150 26'}, ...bars(sized, 150, 26, Math.max(...histogram(sized))))));
  });
}

function showSizes() {
  const fruit = ofChosenKinds(chosenFolder().inputs.flatMap(counted));
  const unsized = fruit.filter(each => each.size === null).length;
  $('sizes-note').textContent = run.unit === 'px' ? 'These are in pixels, so they also depend on the distance.'
                                                  : unsized ? `${number(unsized)} of ${number(fruit.length)} have no size.` : '';
  const plotted = unsized < fruit.length ? chosenKinds() : [];
  $('sizes').replaceChildren(...plotted.map(kind => sizePlot(kind, fruit.filter(each => each.kind === kind))));
}

function showFruit() {
  let fruit = chosenFolder().inputs.flatMap(input => input.level === 'photo' ? input.fruit : []);
  fruit = sortedBy(ofChosenKinds(fruit), fruitOrders[$('fruit-order').value]);
  paged('fruit', fruit, 24, fruitCard);
}

function showPictures() {
  const wanted = $('search').value.toLowerCase();
  const shown = chosenFolder().inputs.filter(input => input.picture && input.name.toLowerCase().includes(wanted) &&
                                                      (!$('kind').selectedIndex || ofChosenKinds(input.fruit).length));
  paged('photos', sortedBy(shown, photoOrders[$('photo-order').value]), 12, pictureCard);
}

function showAll() {
  showCounts();
  showSizes();
  showFruit();
  showPictures();
}

// ---- Start

function warn(title, lines) {
  if (!lines.length) return;
  const list = html('details', {class: 'warning'}, html('summary', {}, title));
  list.ontoggle = () => list.children.length > 1 || list.append(html('p', {style: 'white-space:pre-line'}, lines.join('\n')));
  $('warnings').append(list);
}

const videos = inputs.filter(input => input.video);
const sources = [photos.length && plural(photos.length, 'photo'),
                 run.tracked && videos.length && plural(videos.length, 'video')].filter(Boolean);
$('fruit-part').hidden = $('fruit-link').hidden = !photos.length;
document.title = $('title').textContent = `Review of ${run.name}`;
$('summary').textContent =
  `${number(inputs.flatMap(counted).length)} ${run.tracked ? 'distinct fruit' : 'found'} in ` +
  `${sources.join(' and ') || 'no photos'}, with scores from ${+run.threshold.toFixed(3)}.` +
  (run.stages.length ? ` Fruit is turning from a ripeness of ${run.cuts[0]}, and ripe from ${run.cuts[1]}.` : '') +
  (run.stopped ? ' The run was stopped before its end.' : '');
warn(`${plural(failures.length, 'input')} failed`, failures);
const unmarked = photos.filter(photo => photo.lacksMarker).map(photo => photo.name);
warn(`No marker, and so no sizes, in ${plural(unmarked.length, 'photo')}`, unmarked);
if (!run.tracked) warn(`${plural(videos.length, 'video')} not counted: only tracking counts each fruit once`, videos.map(video => video.name));

$('counts-head').append(html('tr', {}, ...['Folder', 'Photos', 'All'].map(title => html('th', {}, title)),
  ...shownKinds.map(kind => html('th', {}, key(kind), kind.name)), html('th', {}, 'Median'), html('th', {}, 'Sizes')));
offer('folder', folderList.map(folder => folder.path || `all of ${run.name}`), showAll);
offer('kind', ['all', ...shownKinds.map(kind => kind.name)], showAll);
offer('fruit-order', Object.keys(fruitOrders), showFruit);
offer('photo-order', Object.keys(photoOrders), showPictures);
$('search').oninput = showPictures;
showAll();
