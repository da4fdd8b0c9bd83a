# shellcheck shell=sh
# Acts as the process of a spec that passes, in the job directory $1. It reports the spec's ID as what it saw of the cluster.
sed -E 's/^\{"ID":("[^"]*").*/{"Outcome":"passed","KubernetesVersion":\1,"ImageOrigin":\1}/' "$1/job.json" >"$1/new"
mv "$1/new" "$1/job.json"
