//go:build pair || slow || driver

package e2e

// steadyRping begins a script that depends on rping's exit status. Until rdma-core mended it in 2025, rping closed its
// event channel under one of its own threads, and so now and then failed after its last ping. Only that failure is forgiven.
const steadyRping = `rping() (
	said=$(command rping "$@" 2>&1) && status=0 || status=$?
	printf '%s\n' "$said"
	case $said in
	*failed* | *error*) ;;
	*'rdma_get_cm_event: Bad file descriptor'*) status=0 ;;
	esac
	exit $status
)
`
