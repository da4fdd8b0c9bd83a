# shellcheck shell=sh
# Acts as the process of a spec in the job directory $2. It passes once, creates the file $1, and fails from then on.
outcome=passed
if [ -e "$1" ]; then outcome=failed; fi
: >"$1"
sed "s/\"Outcome\":\"\"/\"Outcome\":\"$outcome\"/" "$2/job.json" >"$2/new"
mv "$2/new" "$2/job.json"
