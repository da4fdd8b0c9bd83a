# Turns a list of Pods and Services into calls of node/pods.sh, for the pods on $node whose $turn it is.
# Pods that a Service selects are "servers", and outlast the "clients". DNS runs until the power goes off.

def selects($pod):
  .metadata.namespace == $pod.metadata.namespace
  and (.spec.selector // {} | length > 0 and all(to_entries[]; $pod.metadata.labels[.key] == .value));

def hook($pod):
  (.ports // []) as $ports | .lifecycle.preStop
  | if .exec then ["exec"] + .exec.command
    elif .sleep then ["sleep", .sleep.seconds]
    elif .httpGet then
      .httpGet | .port as $port | (first($ports[] | select(.name == $port).containerPort) // $port) as $number
      | ["get", (.httpHeaders[]? | "--header", "\(.name): \(.value)"),
         "\(.scheme)://\(.host // $pod.status.podIP):\($number)/\(.path // "" | ltrimstr("/"))"]
    else ["none"] end;

def call($pod): ["end_container", $pod.metadata.uid, .name] + hook($pod) | @sh;

[.items[] | select(.kind == "Service")] as $services
| .items[] | select(.kind == "Pod" and .spec.nodeName == $node and .metadata.namespace != "plain-system") | . as $pod
| select($turn == if any($services[]; selects($pod)) then "servers" else "clients" end)
| (.spec.initContainers // []) as $init
| "(",
  @sh "begin_grace \(.spec.terminationGracePeriodSeconds)",
  (.spec.containers[], ($init[] | select(.restartPolicy != "Always")) | call($pod) + " &"),
  "wait",
  # Sidecars end last, in reverse order.
  ($init | reverse[] | select(.restartPolicy == "Always") | call($pod)),
  ") &"
