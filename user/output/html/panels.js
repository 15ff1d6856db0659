// Folding and resizing the page's three panels.

function fold(panel, folded) {
  panel.classList.toggle('folded', folded);
  panel.querySelector('.fold').ariaExpanded = String(!folded);
}

function focusOn(id) {
  fold(byId(id).closest('section'), false);
  byId(id).focus();
}

// Dragging `bar` calls `resize` with the height that `box` should have. `sign` is 1 if the box lies
// above the bar.
function dragToResize(bar, box, sign, resize) {
  bar.classList.add('handle');
  bar.addEventListener('pointerdown', down => {
    if (down.target.closest('button, input, label')) return;
    const height = box.offsetHeight;
    down.preventDefault();
    bar.setPointerCapture(down.pointerId);
    bar.onpointermove = move =>
      resize(clamp(height + sign * (move.clientY - down.clientY), 40, 0.6 * innerHeight));
    bar.onlostpointercapture = () => {
      bar.onpointermove = null;
    };
  });
}

dragToResize(document.querySelector('#flame-panel .bar'), byId('lanes'), 1, height => {
  byId('lanes').style.maxHeight = `${height}px`;
});
for (const bar of document.querySelectorAll('#tables-panel .bar')) {
  dragToResize(bar, byId('tables-panel'), -1, height => {
    byId('tables-panel').style.flex = `0 1 ${height}px`;
  });
}
for (const panel of document.querySelectorAll('section')) {
  panel.querySelector('.fold').onclick = () => fold(panel, !panel.classList.contains('folded'));
}
// While a dialog is open, the keys are its own.
for (const dialog of document.querySelectorAll('dialog')) {
  dialog.addEventListener('keydown', event => event.stopPropagation());
}
