package spec

import (
	"reflect"
	"slices"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// setEach puts each given item in the place of the one with its key. The result is sorted by key,
// so that the order in which they were given restarts nothing.
func setEach[Text, Item any](list []Item, given []Text, plural string, limit int, parse func(Text) (Item, error), key func(Item) string) ([]Item, error) {
	tooMany := fault.New(fault.BadInput, "a cluster takes at most %d %s", limit, plural)
	if len(given) > limit {
		return nil, tooMany
	}
	set := map[string]Item{}
	for _, text := range given {
		item, err := parse(text)
		if err != nil {
			return nil, err
		}
		if other, twice := set[key(item)]; twice && !reflect.DeepEqual(other, item) {
			return nil, fault.New(fault.BadInput, "%s is given twice", key(item)).Advise("Leave one of them out.")
		}
		set[key(item)] = item
		list = append(slices.DeleteFunc(list, func(old Item) bool { return key(old) == key(item) }), item)
	}
	switch {
	case len(list) > limit:
		return nil, tooMany
	case len(list) == 0:
		return nil, nil
	}
	return slices.SortedFunc(slices.Values(list), func(a, b Item) int { return strings.Compare(key(a), key(b)) }), nil
}
