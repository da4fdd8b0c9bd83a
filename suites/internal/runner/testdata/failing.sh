# shellcheck shell=sh
# Acts as the process of a spec that fails, in the job directory $1.
# The cluster of a/leaves still answers after delete, and a/makes-none has no cluster.
case $(cat "$1/job.json") in
*a/leaves*) echo '{"Outcome":"failed","KubernetesVersion":"v1","Outlived":true}' ;;
*a/makes-none*) echo '{"Outcome":"failed"}' ;;
*) echo '{"Outcome":"failed","KubernetesVersion":"v1"}' ;;
esac >"$1/new"
mv "$1/new" "$1/job.json"
