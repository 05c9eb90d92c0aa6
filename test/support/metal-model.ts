// A stand-in for one cluster's API, with the parts of Cluster API, CAPM3 and the operator that decide a disk's fate.
import { isPool, wantedBy } from "../../components/cluster/machines";
import { isData } from "../../lib/data";
import { idOf } from "../../lib/objects";

const REUSE = "infrastructure.cluster.x-k8s.io/node-reuse";
const READY = [{ type: "Ready", status: "True" }];

function mergePatch(target, patch) {
  for (const [key, value] of Object.entries(patch))
    if (value === null) Reflect.deleteProperty(target, key);
    else if (isData(value)) mergePatch((target[key] ??= {}), value);
    else if (value !== undefined) target[key] = value;
}

export class MetalModel {
  objects = [];
  /** `drained HOST`, `wiped HOST` and `claimed HOST`, in order. */
  events = [];
  made = 0;

  all = (kind) => this.objects.filter((item) => item.kind === kind);
  named = (kind, name) => this.all(kind).find(({ metadata }) => metadata.name === name);
  remove = (item) => (this.objects = this.objects.filter((other) => idOf(other) !== idOf(item)));
  machineOn = (host) => this.named("Machine", this.named("BareMetalHost", host).spec.consumerRef?.name);
  machinesOf = (pool) => this.all("Machine").filter(({ pool: name }) => name === pool.metadata.name);

  kube = {
    list: async () => (this.tick(), structuredClone(this.objects)),
    patch: async (target, patch) => mergePatch(this.named(target.kind, target.metadata.name), patch),
    delete: async (items) => {
      for (const item of items)
        if (item.kind === "Machine") this.named("Machine", item.metadata.name).metadata.deletionTimestamp = "now";
        else this.remove(item);
    },
  };

  apply(objects) {
    for (const item of structuredClone(objects)) {
      const live = this.named(item.kind, item.metadata.name);
      if (live) mergePatch(live, item);
      else this.objects.push(item);
      if (!live && item.kind === "BareMetalHost") {
        item.status = { provisioning: { state: "available" } };
        item.spec.automatedCleaningMode ??= "metadata";
      }
    }
  }

  tick() {
    for (const own of this.all("Metal3Machine")) {
      const { annotations } = own.metadata;
      const imposed = this.named("Metal3MachineTemplate", annotations["cluster.x-k8s.io/cloned-from-name"]).spec
        .template.spec.automatedCleaningMode;
      if (imposed && annotations["cluster.x-k8s.io/cloned-from-groupkind"]) own.spec.automatedCleaningMode = imposed;
      const host = this.all("BareMetalHost").find(({ spec }) => spec.consumerRef?.name === own.metadata.name);
      if (host && own.spec.automatedCleaningMode) host.spec.automatedCleaningMode = own.spec.automatedCleaningMode;
      const machine = this.named("Machine", own.metadata.name);
      if (
        machine.metadata.deletionTimestamp ||
        !this.objects.some((item) => isPool(item) && item.metadata.name === machine.pool)
      )
        this.release(machine, own, host);
      else if (!host) this.claim(machine, own);
    }
    for (const { metadata, spec, status } of this.all("BareMetalHost")) {
      if (status.provisioning.state === "provisioned" && !spec.image && spec.automatedCleaningMode !== "disabled")
        this.events.push(`wiped ${metadata.name}`);
      // CAPM3 leaves a released host naming its machine's Secrets, and the operator cannot provision without them.
      const lacksSecret = spec.networkData && !spec.consumerRef;
      status.provisioning.state = spec.image ? (lacksSecret ? "provisioning" : "provisioned") : "available";
    }
    for (const pool of this.objects.filter(isPool)) this.scale(pool);
  }

  release(machine, own, host) {
    if (host?.spec.image) {
      this.events.push(`drained ${host.metadata.name}`);
      delete host.spec.image;
      return;
    }
    if (host) delete host.spec.consumerRef;
    if (host && this.named("Metal3MachineTemplate", machine.template).spec.nodeReuse)
      host.metadata.labels[REUSE] = machine.reuse;
    [machine, own].forEach(this.remove);
  }

  claim(machine, own) {
    const free = this.all("BareMetalHost").filter(
      ({ metadata: { labels, annotations }, spec, status }) =>
        !spec.consumerRef &&
        status.provisioning.state === "available" &&
        !annotations?.["capm3.metal3.io/unhealthy"] &&
        labels.role === own.spec.hostSelector.matchLabels.role &&
        (labels[REUSE] ?? machine.reuse) === machine.reuse,
    );
    const host = free.findLast(({ metadata }) => metadata.labels[REUSE]) ?? free[0];
    if (!host) return;
    this.events.push(`claimed ${host.metadata.name}`);
    mergePatch(host, {
      metadata: { labels: { [REUSE]: null } },
      spec: {
        consumerRef: { name: own.metadata.name },
        image: own.spec.image,
        networkData: { name: own.metadata.name },
      },
    });
    machine.status = { nodeRef: { name: machine.metadata.name }, conditions: READY };
  }

  /** One machine at a time, with no surge. */
  scale(pool) {
    const {
      replicas,
      version,
      templates: [{ name: template }],
    } = wantedBy(pool);
    const machines = this.machinesOf(pool);
    pool.metadata.generation = 1;
    pool.status = { observedGeneration: 1, upToDateReplicas: machines.length };
    if (machines.some(({ metadata }) => metadata.deletionTimestamp)) return;
    const old = machines.filter((machine) => machine.template !== template);
    if (
      machines.length > replicas ||
      (machines.length === replicas && old.length > 0 && machines.every(({ status }) => status))
    ) {
      const among = old.length > 0 ? old : machines;
      (
        among.find(({ metadata }) => metadata.annotations?.["cluster.x-k8s.io/delete-machine"]) ?? among[0]
      ).metadata.deletionTimestamp = "now";
    } else if (machines.length < replicas) {
      const { name: poolName, namespace } = pool.metadata;
      const name = `${poolName}-${this.made++}`;
      const isWorker = pool.kind === "MachineDeployment";
      const labels = {
        "cluster.x-k8s.io/cluster-name": namespace,
        [`cluster.x-k8s.io/${isWorker ? "deployment-name" : "control-plane"}`]: poolName,
      };
      const annotations = {
        "cluster.x-k8s.io/cloned-from-name": template,
        "cluster.x-k8s.io/cloned-from-groupkind": "Metal3MachineTemplate.infrastructure.cluster.x-k8s.io",
      };
      const { spec } = structuredClone(this.named("Metal3MachineTemplate", template).spec.template);
      this.objects.push(
        { apiVersion: "v1", kind: "Metal3Machine", metadata: { name, annotations }, spec },
        {
          apiVersion: "v1",
          kind: "Machine",
          metadata: { name, labels },
          spec: { version, infrastructureRef: { kind: "Metal3Machine", name } },
          pool: poolName,
          template,
          reuse: `${isWorker ? "md" : "cp"}-${poolName}`,
        },
      );
    }
  }
}
