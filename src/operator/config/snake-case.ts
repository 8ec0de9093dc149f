// The conversion of a spec's keys to variable names. Roles depend on its quirks, such as `hostIPC` to `host_ip_c`.

const ACRONYMS = ['HTTP', 'URL', 'IP'];

const isCapital = (character = ''): boolean => /^[A-Z]$/.test(character);
const isSmall = (character = ''): boolean => /^[a-z]$/.test(character);

function setApart(key: string, acronym: string): string {
  const start = key.indexOf(acronym);
  if (start < 0) return key;
  const word = key[start + acronym.length] === 's' ? `${acronym}S` : acronym;
  const rest = key.slice(start + word.length);
  return `${key.slice(0, start)}${start === 0 && rest ? '' : '_'}${word}${rest && `_${rest}`}`;
}

function wordsOf(text: string): string[] {
  const words: string[] = [];
  let word = '';
  for (let at = 0; at < text.length; at += 1) {
    const [character, next] = [text.charAt(at), text[at + 1]];
    if (' _-'.includes(character)) {
      words.push(word);
      word = '';
    } else if (word && isCapital(character) && isSmall(next)) {
      words.push(word);
      word = character;
    } else if (word && isSmall(character) && isCapital(next)) {
      words.push(word + character);
      word = '';
    } else word += character;
  }
  return [...words, word];
}

export function snakeCase(key: string): string {
  const spaced = key.replace(/([a-zA-Z])(\d+)([a-zA-Z]\d+)/g, '$1 $2 $3').replace(/^ +|(?<! ) +$/g, '');
  const words = wordsOf(ACRONYMS.reduce(setApart, spaced)).map((word) => word.toLowerCase());
  const isPrefixed = isCapital(spaced[0]) && !ACRONYMS.some((acronym) => acronym.toLowerCase() === words[0]);
  return (isPrefixed ? '_' : '') + words.join('_');
}
