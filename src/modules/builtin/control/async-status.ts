import { defineModule } from '../../../engine/module.ts';
import { jobs } from '../../../engine/task/jobs.ts';
import { schema } from '../../generated/async_status.ts';

export const asyncStatus = defineModule({
  names: ['ansible.builtin.async_status'],
  schema,
  supportsCheckMode: true,
  run({ jid, mode }, { service }) {
    const { all } = service(jobs);
    const job = all.get(jid);
    const known = { started: true, finished: true, stdout: '', stderr: '', ansible_job_id: jid };
    if (!job) return { ...known, failed: true, msg: 'could not find job' };
    if (mode === 'cleanup') {
      all.delete(jid);
      return { ansible_job_id: jid, erased: jid };
    }
    return job.result ? { ...known, ...Object.fromEntries(job.result) } : { ...known, finished: false };
  },
});
