import { asText, param } from '../python/arguments.ts';
import { checkTextLength, splitText } from '../text.ts';
import { define, type FilterTable } from './define.ts';
import { repeatText } from './text.ts';

const STYLES = {
  plain: { opening: '', margin: '# ', closing: '' },
  erlang: { opening: '', margin: '% ', closing: '' },
  c: { opening: '', margin: '// ', closing: '' },
  cblock: { opening: '/*', margin: ' * ', closing: ' */' },
  xml: { opening: '<!--', margin: ' - ', closing: '-->' },
};

const override = param.optional(param.text());

export const COMMENT_FILTERS: FilterTable = {
  comment: define(
    asText,
    {
      style: param.choice('plain', 'erlang', 'c', 'cblock', 'xml'),
      newline: param.text('\n'),
      beginning: override,
      decoration: override,
      end: override,
      prefix: override,
      prefix_count: param.integer(1),
      postfix: override,
      postfix_count: param.integer(1),
    },
    (text, args) => {
      const { opening, margin, closing } = STYLES[args.style];
      const { newline, beginning = opening, decoration = margin, end = closing } = args;
      const bare = decoration.trimEnd();
      const { prefix = bare, postfix = bare } = args;
      const lines = splitText(text, newline);
      checkTextLength(text.length + lines.length * decoration.length);
      return [
        beginning && beginning + newline,
        prefix && repeatText(prefix === newline ? newline : prefix + newline, args.prefix_count),
        lines.map((line, at) => (line === '' && at < lines.length - 1 ? bare : decoration + line)).join(newline),
        repeatText(newline + postfix, args.postfix_count),
        end && newline + end,
      ].join('');
    },
  ),
};
