// Package parallel runs one function on many items.
package parallel

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Each runs fn on all items at once, and returns the first error. That error cancels the other calls.
func Each[T any](ctx context.Context, items []T, fn func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return fn(ctx, item) })
	}
	return group.Wait()
}

// All runs fn on all items at once, lets every call finish, and returns all their errors.
func All[T any](items []T, fn func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { errs[i] = fn(item) })
	}
	group.Wait()
	return errors.Join(errs...)
}
