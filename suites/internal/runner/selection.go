package runner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Selection picks the promises of a run.
type Selection struct {
	coreOnly          bool
	focus             *regexp.Regexp
	shard, shardCount int
}

// Select reads --level, --focus and --shard. A focus matches IDs of any level.
func Select(level, focus, shard string) (s Selection, err error) {
	if level != "core" && level != "all" {
		return s, fault.New(fault.BadInput, "--level=%q is not a level", level).Advise("Choose from: core, all.")
	}
	s.coreOnly = level == "core" && focus == ""
	if s.focus, err = regexp.Compile(focus); err != nil {
		return s, fault.New(fault.BadInput, "--focus: %w", err).Advise("Give a regular expression, such as '^ingress/'.")
	}
	index, count, _ := strings.Cut(shard, "/")
	// What is not a number gives 0 or a bound of int, both refused below.
	s.shard, _ = strconv.Atoi(index)
	s.shardCount, _ = strconv.Atoi(count)
	if s.shard < 1 || s.shard > s.shardCount || s.shardCount > reports.MaxShards {
		return s, fault.New(fault.BadInput, "--shard=%q is not a part of a run", shard).
			Advise("Write I/N, such as 2/3, with I from 1 to N and N up to %d.", reports.MaxShards)
	}
	return s, nil
}

// Shard returns the values of Report.Shards and Report.ShardCount.
func (s Selection) Shard() (shards []int, count int) { return []int{s.shard}, s.shardCount }

// From returns the promises of the run.
func (s Selection) From(promises []framework.Promise) []framework.Promise {
	promises = slices.DeleteFunc(slices.Clone(promises), func(p framework.Promise) bool { return s.coreOnly && p.Level != reports.Core })
	return Pick(s, promises, func(p framework.Promise) []string { return []string{p.ID} })
}

// Pick returns this shard's share of the specs that match the focus. They are
// assigned round-robin, which spreads each family over the shards.
func Pick[Spec any](s Selection, specs []Spec, names func(Spec) []string) (picked []Spec) {
	turn := 0
	for _, spec := range specs {
		if !slices.ContainsFunc(names(spec), s.focus.MatchString) {
			continue
		}
		if turn%s.shardCount == s.shard-1 {
			picked = append(picked, spec)
		}
		turn++
	}
	return picked
}
