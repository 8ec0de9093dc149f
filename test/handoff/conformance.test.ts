import { startSshd } from '../conformance/sshd.js';
import { casesOf, expectRecordedRun } from '../support/conformance.ts';
import { WITH_ANSIBLE, withAnsible, withSshd } from './support.ts';

withAnsible('with Ansible', () => {
  test.each(casesOf('handoff'))('$name', ({ path }) => expectRecordedRun(path, undefined, WITH_ANSIBLE));
});

withSshd('with Ansible and sshd', () => {
  let sshd;
  beforeAll(async () => {
    sshd = await startSshd();
  });
  afterAll(() => sshd.stop());

  test.each(casesOf('ssh'))('$name', ({ path }) =>
    expectRecordedRun(path, undefined, { ...WITH_ANSIBLE, ...sshd.env }),
  );
});
