package runner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Filter holds the flags that pick the promises of a run.
type Filter struct {
	Level, Focus, Skip, Shard string
	Profiles                  []string
	// IDs, unless nil, are the only promises to pick from, whatever their level.
	IDs []string
}

// Selection is a Filter that has been checked.
type Selection struct {
	coreOnly          bool
	focus, skip       *regexp.Regexp
	profiles, ids     []string
	shard, shardCount int
}

// Select checks the filter against the promises that there are. A focus matches IDs of any level.
func Select(filter Filter, all []promise.Promise) (s Selection, err error) {
	if filter.Level != "core" && filter.Level != "all" {
		return s, fault.New(fault.BadInput, "--level=%q is not a level", filter.Level).Advise("Choose from: core, all.")
	}
	s.coreOnly, s.profiles, s.ids = filter.Level == "core" && filter.Focus == "" && filter.IDs == nil, filter.Profiles, filter.IDs
	if s.focus, err = regexp.Compile(filter.Focus); err != nil {
		return s, fault.New(fault.BadInput, "--focus: %w", err).Advise("Give a regular expression, such as '^ingress/'.")
	}
	if filter.Skip != "" {
		if s.skip, err = regexp.Compile(filter.Skip); err != nil {
			return s, fault.New(fault.BadInput, "--skip: %w", err).Advise("Give a regular expression, such as '^recovery/'.")
		}
	}
	var profiles []string
	for _, p := range all {
		if !slices.Contains(profiles, p.Profile) {
			profiles = append(profiles, p.Profile)
		}
	}
	for _, name := range filter.Profiles {
		if !slices.Contains(profiles, name) {
			return s, fault.New(fault.BadInput, "--profile=%q is not a profile", name).Advise("Choose from: %s.", strings.Join(profiles, ", "))
		}
	}
	index, count, _ := strings.Cut(filter.Shard, "/")
	// What is not a number gives 0 or a bound of int, both refused below.
	s.shard, _ = strconv.Atoi(index)
	s.shardCount, _ = strconv.Atoi(count)
	if s.shard < 1 || s.shard > s.shardCount || s.shardCount > reports.MaxShards {
		return s, fault.New(fault.BadInput, "--shard=%q is not a part of a run", filter.Shard).
			Advise("Write I/N, such as 2/3, with I from 1 to N and N up to %d.", reports.MaxShards)
	}
	return s, nil
}

// Shard returns the values of Report.Shards and Report.ShardCount.
func (s Selection) Shard() (shards []int, count int) { return []int{s.shard}, s.shardCount }

// From returns the promises of the run.
func (s Selection) From(promises []promise.Promise) []promise.Promise {
	promises = slices.DeleteFunc(slices.Clone(promises), func(p promise.Promise) bool {
		return (s.coreOnly && p.Level != reports.Core) || (len(s.profiles) > 0 && !slices.Contains(s.profiles, p.Profile)) || (s.ids != nil && !slices.Contains(s.ids, p.ID))
	})
	return Pick(s, promises, func(p promise.Promise) []string { return []string{p.ID} })
}

// Pick returns this shard's share of the specs that match the focus and are not skipped. They are
// assigned round-robin, which spreads each family over the shards.
func Pick[Spec any](s Selection, specs []Spec, names func(Spec) []string) (picked []Spec) {
	turn := 0
	for _, spec := range specs {
		if !slices.ContainsFunc(names(spec), s.focus.MatchString) || (s.skip != nil && slices.ContainsFunc(names(spec), s.skip.MatchString)) {
			continue
		}
		if turn%s.shardCount == s.shard-1 {
			picked = append(picked, spec)
		}
		turn++
	}
	return picked
}
