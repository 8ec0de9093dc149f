// The text of a scalar, where the `yaml` package and PyYAML differ. Above all, the package ends a `|` or `>` scalar
// with a line break even if the input has none, and the `file` and `template` lookups often give such input.
import { CST, type Scalar } from 'yaml';

export function scalarText({ source, srcToken: token, range }: Scalar.Parsed, input: string): string {
  if (token?.type === 'block-scalar') {
    // The token leaves out blank lines at its end, even those that are longer than the indentation.
    const rest = input.slice(range[1]);
    const next = rest.search(/[^ \n]/);
    const blanks = next < 0 ? rest : rest.slice(0, rest.lastIndexOf('\n', next) + 1);
    return blockScalarText({ ...token, source: token.source + blanks });
  }
  if (token?.type !== 'double-quoted-scalar' || !token.source.includes('\\\n')) return source;
  return CST.resolveAsScalar({ ...token, source: keepBlankLines(token.source) }).value;
}

/** After an escaped line break, each blank line is a line break of the text. */
const keepBlankLines = (quoted: string): string =>
  quoted.replace(/\\(?:\n([ \t\n]*\n)|.)/gs, (whole, blanks?: string) =>
    blanks ? `${blanks.replace(/[ \t]/g, '').replaceAll('\n', '\\n')}\\\n` : whole,
  );

function blockScalarText({ props, source, indent: parentIndent }: CST.BlockScalar): string {
  const header = props[0]?.type === 'block-scalar-header' ? props[0].source : '|';
  const [step] = /\d/.exec(header) ?? [];
  const indent = step ? parentIndent + Number(step) : indentOfFirstLine(source);
  const lines = source.split('\n').map((line) => line.slice(indent));
  const length = lines.findLastIndex((line) => line !== '') + 1;
  const body = lines.slice(0, length).join('\n');
  const breaks = lines.length - Math.max(length, 1);
  const kept = header.includes('+') ? breaks : header.includes('-') || length === 0 ? 0 : Math.min(breaks, 1);
  return (header.startsWith('>') ? fold(body) : body) + '\n'.repeat(kept);
}

function indentOfFirstLine(source: string): number {
  const start = source.search(/[^ \n]/);
  return start < 0 ? source.length : start - source.lastIndexOf('\n', start) - 1;
}

/** Between two lines that are not indented, a lone line break becomes a space, and a run of them loses one. */
function fold(body: string): string {
  const pieces = body.split(/(\n+)/);
  const isFlush = (at: number): boolean => /^[^ \t]/.test(pieces[at] ?? '');
  return pieces
    .map((piece, at) => (isFlush(at - 1) && isFlush(at + 1) && at % 2 === 1 ? piece.slice(1) || ' ' : piece))
    .join('');
}
