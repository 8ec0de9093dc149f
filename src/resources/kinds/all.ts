// The command's build makes this import lazy, so that a run sets the kinds up only when it first wants one.
import * as kinds from './index.ts';

export const allKinds = () => kinds;
