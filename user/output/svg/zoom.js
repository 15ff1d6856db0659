// Zoom and search for the picture, where a browser shows it. It is complete without them.
'use strict';

const group = document.getElementById('frames');
const searchButton = document.getElementById('search');
const [margin, fullWidth, character] = ['margin', 'width', 'character'].map(name =>
  Number(group.dataset[name]),
);

// In depth-first order.
const frames = [...group.children].map(node => {
  const [title, box, label] = node.children;
  const start = Number(node.dataset.start);
  return {
    node,
    box,
    label,
    start,
    end: start + Number(node.dataset.weight),
    y: Number(box.getAttribute('y')),
    name: title.textContent.split('\n')[0],
  };
});

function zoom(target) {
  const scale = fullWidth / (target.end - target.start);
  for (const frame of frames) {
    const start = Math.max(frame.start, target.start);
    const width = (Math.min(frame.end, target.end) - start) * scale;
    frame.node.style.display = width > 0 ? '' : 'none';
    if (width <= 0) continue;
    const x = margin + (start - target.start) * scale;
    const room = Math.floor((width - 6) / character);
    frame.node.style.opacity = frame.y < target.y ? 0.55 : 1;
    frame.box.setAttribute('x', x.toFixed(2));
    frame.box.setAttribute('width', (width > 3 ? width - 0.5 : width).toFixed(2));
    frame.label.setAttribute('x', (x + 3).toFixed(2));
    frame.label.textContent =
      room < 3 ? '' : frame.name.length <= room ? frame.name : `${frame.name.slice(0, room - 1)}…`;
  }
}

function search(query) {
  let matched = 0;
  let countedTo = 0;
  for (const frame of frames) {
    const matches =
      query && frame !== frames[0] && frame.name.toLowerCase().includes(query.toLowerCase());
    frame.box.style.fill = matches ? '#f09be6' : '';
    if (matches && frame.start >= countedTo) {
      matched += frame.end - frame.start;
      countedTo = frame.end;
    }
  }
  searchButton.textContent = query
    ? `Matched ${((100 * matched) / frames[0].end).toFixed(2)}% as drawn`
    : 'Search';
}

function askAndSearch() {
  search(prompt('Mark the functions whose names contain:') ?? '');
}

if (frames.length) {
  group.style.cursor = searchButton.style.cursor = 'pointer';
  group.addEventListener('click', event =>
    zoom(frames.find(frame => frame.node === event.target.parentNode)),
  );
  searchButton.addEventListener('click', askAndSearch);
  addEventListener('keydown', event => {
    if (event.key === '/') {
      event.preventDefault();
      askAndSearch();
    } else if (event.key === 'Escape') {
      search('');
      zoom(frames[0]);
    }
  });
  search('');
}
