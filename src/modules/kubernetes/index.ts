import type { Lookup, Module } from '../../engine/module.ts';
import { k8sEvent } from '../operator/k8s-event.ts';
import { k8sStatus } from '../operator/k8s-status.ts';
import { k8s } from './k8s.ts';
import { k8sClusterInfo } from './k8s-cluster-info.ts';
import { k8sDrain } from './k8s-drain.ts';
import { k8sInfo } from './k8s-info.ts';
import { k8sJsonPatch } from './k8s-json-patch.ts';
import { k8sPrune } from './k8s-prune.ts';
import { k8sResource } from './k8s-resource.ts';
import { k8sRollback } from './k8s-rollback.ts';
import { k8sScale } from './k8s-scale.ts';
import { k8sService } from './k8s-service.ts';
import { k8sTaint } from './k8s-taint.ts';
import { k8sUndo } from './k8s-undo.ts';
import { inLedger } from './ledger.ts';
import { k8sLookup } from './lookup.ts';
import { k8sCp } from './pods/k8s-cp.ts';
import { k8sExec } from './pods/k8s-exec.ts';
import { k8sLog } from './pods/k8s-log.ts';

export const kubernetesModules: readonly Module[] = [
  ...[k8s, k8sScale, k8sJsonPatch, k8sRollback, k8sService, k8sTaint, k8sDrain, k8sResource, k8sStatus, k8sEvent].map(
    inLedger,
  ),
  k8sInfo,
  k8sClusterInfo,
  k8sPrune,
  k8sUndo,
  k8sCp,
  k8sExec,
  k8sLog,
];

export const kubernetesLookups: readonly Lookup[] = [k8sLookup];
