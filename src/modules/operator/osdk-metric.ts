import type { Counter, Gauge, Histogram, Registry, Summary } from 'prom-client';
import { RunbookError } from '../../data/errors.ts';
import type { ServiceKey } from '../../engine/module.ts';
import { type ArgumentProblem, defineModule } from '../../engine/module.ts';
import { type Args, schema } from '../generated/osdk_metric.ts';

/** Only an operator provides it. */
export const metricsRegistry: ServiceKey<Registry | undefined> = { create: () => undefined };

/** The metrics that tasks made, as opposed to the operator's own. */
const madeByTasks = new WeakSet<object>();

export const osdkMetric = defineModule({
  names: ['operator_sdk.util.osdk_metric'],
  schema,
  runsOnController: true,
  check,
  async run(args, context) {
    const registry = context.service(metricsRegistry);
    if (registry) await record(args, registry);
    else context.warn(`the metric \`${args.name}\` is not kept, because no operator runs this task`);
    return { changed: true };
  },
});

function check({ name, counter }: Partial<Args>): ArgumentProblem[] {
  const problems: ArgumentProblem[] = [];
  if (name !== undefined && !/^[a-zA-Z_:][\w:]*$/.test(name)) {
    const hint = 'use letters, digits, `_` and `:`, with no digit first';
    problems.push({ code: 'argument', message: `\`${name}\` cannot name a metric`, hint, path: ['name'] });
  }
  if ((counter?.add ?? 0) < 0) {
    problems.push({ code: 'argument', message: 'a counter cannot be lowered', path: ['counter', 'add'] });
  }
  return problems;
}

async function record({ name, description, counter, gauge, histogram, summary }: Args, registry: Registry) {
  const types = await import('prom-client');
  const options = { name, help: description || name, registers: [registry], percentiles: [] };
  const metric = <Metric extends Counter | Gauge | Histogram | Summary>(
    Type: new (given: typeof options) => Metric,
  ) => {
    const known = registry.getSingleMetric(name);
    if (known instanceof Type && madeByTasks.has(known)) return known;
    if (known) {
      const reason = madeByTasks.has(known) ? 'exists already, with another type' : "is the operator's own";
      throw new RunbookError('argument', `the metric \`${name}\` ${reason}`);
    }
    const created = new Type(options);
    madeByTasks.add(created);
    return created;
  };
  if (counter) metric(types.Counter).inc(counter.increment ? 1 : (counter.add ?? 0));
  else if (gauge) move(metric(types.Gauge), gauge);
  else {
    const observed = histogram ? metric(types.Histogram) : metric(types.Summary);
    const value = (histogram ?? summary)?.observe;
    if (value !== undefined) observed.observe(value);
  }
}

function move(gauge: Gauge, change: NonNullable<Args['gauge']>): void {
  if (change.increment) gauge.inc();
  else if (change.decrement) gauge.dec();
  else if (change.add !== undefined) gauge.inc(change.add);
  else if (change.subtract !== undefined) gauge.dec(change.subtract);
  else if (change.set !== undefined) gauge.set(change.set);
  else if (change.set_to_current_time) gauge.setToCurrentTime();
}
