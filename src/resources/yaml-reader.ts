// The library's build makes this import lazy: setting the YAML parsers up costs more than all the kinds do.
import * as reader from '../data/yaml/read.ts';

export const yamlReader = () => reader;
