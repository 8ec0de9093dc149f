export type { ModuleDefinition } from './compile-module.ts';
export { compileModule } from './compile-module.ts';
export { Plugins } from './plugins.ts';
