import { casesOf, expectRecordedRun } from '../support/conformance.ts';

test.each(casesOf('pods'))('$name', ({ path }) => expectRecordedRun(path, process.env.KUBECONFIG));
