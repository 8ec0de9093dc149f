// Plays playbooks/site.yml on the sandbox in a terminal of tmux's, and draws its last screen as docs/run.svg.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { root } from './schemas.mjs';

const COMMAND = 'runbook play playbooks/site.yml --sandbox';
const [COLUMNS, ROWS] = [90, 60];
const [CELL_WIDTH, CELL_HEIGHT, MARGIN, TITLE_BAR] = [8.4, 19, 20, 30];
const INK = '#e6edf3';
const COLORS = { 31: '#ff7b72', 32: '#56d364', 33: '#e3b341', 34: '#79c0ff', 35: '#d2a8ff', 36: '#56d4dd', 39: INK };
const PLAIN = { color: INK, bold: false, dim: false };

function capture() {
  const folder = mkdtempSync(join(tmpdir(), 'runbook-screenshot-'));
  symlinkSync(join(root, 'bin/runbook.js'), join(folder, 'runbook'));
  const env = { ...process.env, PATH: folder + delimiter + process.env.PATH, NO_COLOR: undefined };
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(folder, 'socket'), ...args], { env, encoding: 'utf8' });
  const script = `echo '$ ${COMMAND}'; ${COMMAND}; tmux set @status $?; tmux wait-for -S done; cat`;
  tmux('new-session', '-d', '-x', `${COLUMNS}`, '-y', `${ROWS}`, '-c', root, 'sh', '-c', script);
  try {
    tmux('wait-for', 'done');
    const screen = tmux('capture-pane', '-p', '-e').trimEnd();
    if (tmux('show', '-v', '@status').trim() !== '0') throw new Error(`the run failed:\n${screen}`);
    return screen;
  } finally {
    tmux('kill-server');
    rmSync(folder, { recursive: true });
  }
}

function restyled(style, code) {
  if (code === 0) return PLAIN;
  if (code === 1) return { ...style, bold: true };
  if (code === 2) return { ...style, dim: true };
  return code === 22 ? { ...PLAIN, color: style.color } : { ...style, color: COLORS[code] ?? style.color };
}

/** Each word, with its cell and its style. A style lasts from one line to the next. */
function* wordsOf(screen) {
  let style = PLAIN;
  for (const [row, line] of screen.split('\n').entries()) {
    let column = 0;
    for (const piece of `m${line}`.split('\u001b[')) {
      const [, codes, text] = /^([\d;]*)m(.*)/.exec(piece);
      if (codes) style = codes.split(';').map(Number).reduce(restyled, style);
      for (const { 0: word, index } of text.matchAll(/\S+/g)) yield { word, row, column: column + index, style };
      column += text.length;
    }
  }
}

/** Words are placed one by one, so that columns line up whichever font the reader has. */
function draw({ word, row, column, style }) {
  const place = `x="${(MARGIN + column * CELL_WIDTH).toFixed(1)}" y="${TITLE_BAR + MARGIN + row * CELL_HEIGHT}"`;
  const look = `fill="${style.dim ? '#9198a1' : style.color}"${style.bold ? ' font-weight="bold"' : ''}`;
  return `<text ${place} ${look}>${word.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</text>`;
}

const words = [...wordsOf(capture())];
const width = COLUMNS * CELL_WIDTH + 2 * MARGIN;
const height = TITLE_BAR + 2 * MARGIN + words.at(-1).row * CELL_HEIGHT;
writeFileSync(
  join(root, 'docs/run.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Menlo, 'DejaVu Sans Mono', 'Liberation Mono', Consolas, monospace" font-size="14">
<title>${COMMAND}</title>
<rect width="${width}" height="${height}" rx="8" fill="#161b22"/>
${[0, 1, 2].map((dot) => `<circle cx="${MARGIN + 5 + 18 * dot}" cy="18" r="5" fill="#484f58"/>`).join('\n')}
${words.map(draw).join('\n')}
</svg>
`,
);
