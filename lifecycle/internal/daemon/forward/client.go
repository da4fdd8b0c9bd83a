package forward

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/wait"
)

const controlTimeout = 15 * time.Second

// Client controls the forwarder of the cluster in Dir.
type Client struct{ Dir string }

// Ensure starts command, which must call Serve, unless the forwarder runs. It
// then gives it exactly this plan.
func (c Client) Ensure(ctx context.Context, command []string, plan Plan) (Ports, error) {
	var exited <-chan error
	var ports Ports
	err := wait.Waiter{Timeout: controlTimeout}.For(ctx, "the port forwarder", func(ctx context.Context) (err error) {
		// Asked each time: the one that holds the lock may be on its way out.
		if exited == nil && !lockfile.Held(lockPath(c.Dir)) {
			if exited, err = c.launch(ctx, command); err != nil {
				return fault.New(fault.Failed, "start the port forwarder: %w", err)
			}
		}
		ports, err = c.call(ctx, http.MethodPut, &plan)
		select {
		case ended := <-exited:
			// It has lost to one that a killed command had just launched.
			if lockfile.Held(lockPath(c.Dir)) {
				exited = nil
				return err
			}
			log, _ := os.ReadFile(c.logPath())
			return fault.New(fault.Failed, "the port forwarder ended: %v\n%s", ended, log)
		default:
			return err
		}
	})
	return ports, err
}

// Ports asks the running forwarder which ports it has open.
func (c Client) Ports(ctx context.Context) (Ports, error) { return c.call(ctx, http.MethodGet, nil) }

// Stop ends the forwarder, if it runs, and returns when its ports are closed.
func (c Client) Stop(ctx context.Context) error {
	return wait.Waiter{Timeout: controlTimeout}.For(ctx, "the port forwarder to end", func(ctx context.Context) error {
		_, err := c.call(ctx, http.MethodDelete, nil)
		if !lockfile.Held(lockPath(c.Dir)) {
			return nil
		}
		return errors.Join(fmt.Errorf("it still holds %s", lockPath(c.Dir)), err)
	})
}

func (c Client) logPath() string { return filepath.Join(c.Dir, "forward.log") }

func (c Client) launch(ctx context.Context, command []string) (<-chan error, error) {
	// The last forwarder's port may be someone else's by now.
	if err := os.RemoveAll(contactPath(c.Dir)); err != nil {
		return nil, err
	}
	return detach.Start(ctx, command, c.Dir, c.logPath())
}

func (c Client) call(ctx context.Context, method string, plan *Plan) (Ports, error) {
	if !lockfile.Held(lockPath(c.Dir)) {
		return nil, errors.New("the port forwarder is not running")
	}
	var to contact
	content, err := os.ReadFile(contactPath(c.Dir))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &to); err != nil {
		return nil, err
	}
	body, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+to.Address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", to.Token)
	// A transport of its own, so that the user's proxy settings do not apply.
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: requestTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("the port forwarder answered %s: %s", response.Status, bytes.TrimSpace(text))
	}
	var ports Ports
	err = json.NewDecoder(response.Body).Decode(&ports)
	return ports, err
}
