package probes

import "rxelab/internal/category"

type rule struct {
	category Category
	frames   patterns
}

// wholeCalls give their category to everything that they call, in user space and in the kernel.
var wholeCalls = []rule{
	{category.Spin, named(`rxelab/pingpong.(*waiter).spin*`)},
	{category.MR, named(`rxelab/rxe/verbs.(*Device).Register rxelab/rxe/verbs.(*MR).Close ibv_reg_mr* ibv_dereg_mr
		ibv_cmd_reg_mr ibv_cmd_dereg_mr ib_uverbs_reg_mr ib_uverbs_dereg_mr ib_uverbs_rereg_mr uverbs_free_mr`)},
}

// rules is tried in order on each kernel frame, so narrow rules come before
// wide ones. A function that no rule names, such as a lock, memset or an allocator, is counted in
// its caller's category.
var rules = []rule{
	{category.Probe, named(`bpf_prog_* bpf_trampoline* bpf_trace_run* perf_event* perf_swevent* perf_ioctl perf_trace_*
		kprobe_* trace_call_bpf ftrace_*`)},

	{category.CRC, named(`rxe_icrc* rxe_seed_* rxe_crc32 crc32 crc32_* [crc32_*`)},

	{category.Copy, named(`copy_data rxe_mr_copy* copy_to_iter copy_from_iter* copy_page_to_iter copy_page_from_iter*
		simple_copy_to_iter skb_datagram_iter skb_copy_datagram* skb_copy_and_csum_datagram* skb_copy_bits
		skb_do_copy_data* csum_and_copy* csum_partial_copy* ip_generic_getfrag`)},

	{category.SKB, named(`alloc_skb* build_skb* slab_build_skb napi_alloc_skb napi_build_skb netdev_alloc_skb
		napi_alloc_frag* netdev_alloc_frag* napi_skb_cache* napi_consume_skb napi_kfree_skb kmalloc_reserve
		kfree_skb* consume_skb consume_stateless_skb sk_skb_reason_drop dev_kfree_skb* skb_release* skb_free_head
		skb_clone skb_copy pskb_copy* pskb_expand_head skb_attempt_defer_free skb_defer_free_flush
		skb_page_frag_refill sk_page_frag_refill page_frag_* page_pool_* tcp_stream_alloc_skb`)},

	{category.CQNotify, named(`rxe_cq_post rxe_send_complete rxe_req_notify_cq ib_uverbs_req_notify_cq
		ib_uverbs_comp_handler ib_uverbs_comp_event* ib_uverbs_event_read ib_uverbs_event_poll`)},

	{category.MR, named(`ib_dereg_mr* ib_umem* rxe_reg_user_mr rxe_dereg_mr rxe_mr_init*
		rxe_mr_fill* rxe_mr_alloc rxe_mr_cleanup rxe_set_page ib_map_mr_sg* ib_sg_to_pages rxe_map_mr_sg rxe_reg_fast_mr
		rxe_invalidate_mr siw_reg_user_mr siw_dereg_mr siw_umem* siw_map_mr_sg siw_fastreg_mr siw_invalidate_stag`)},

	{category.SIW, named(`[siw] siw_*`)},

	{category.Storage, named(`[nvme* [null_blk] [nfs* [sunrpc] [rpcrdma] [auth_rpcgss] [lockd] nvme_* nvmet_* nfs_* nfs4_* nfsd* rpc_* rpcrdma_*
		svc_* xprt_* xdr_* blk_* blkdev_* bio_* submit_bio* aio_* io_submit_one do_io_getevents sys_io_submit sys_io_getevents`)},

	{category.RXE, named(`[rdma_rxe] [ib_uverbs] [ib_core] rxe_* do_task ib_uverbs* uverbs_*`)},

	// A handler runs with interrupts off, so its time shows at the start of the
	// softirq that follows it. arm64's entry does not tell a device from a timer.
	{category.NIC, named(`[virtio_net] [virtio_ring] [virtio_pci* virtnet_* virtqueue_* vring_* vp_* [mlx* [ixgbe* [i40e] [iavf] [ice] [igb* [igc]
		[e1000* [bnxt_en] [bnx2x] [tg3] [r8169] [ena] [gve] [sfc] [cxgb4] [qede] [vmxnet3] [hv_netvsc] [veth]
		dev_hard_start_xmit napi_poll asm_common_interrupt common_interrupt el1_interrupt el0_interrupt`)},

	{category.NetStack, named(`tcp* udp* ip_* ip4_* ip6* ipv4_* ipv6_* inet* sock_* sk_* net_rx_action net_tx_action netif_*
		dev_queue_xmit dev_gro_receive gro_* napi_* process_backlog neigh_* eth_* fib* dst_* rt_dst_* rt_cache_* qdisc_* sch_* pfifo_*
		fq_codel_* fq_pie_* fq_enqueue fq_dequeue netem_* validate_xmit* skb_segment* skb_gso* skb_mac_gso* skb_gro* skb_checksum* nf_* nft_* [nf_* [nft_* [sch_*
		cubictcp* release_sock lock_sock* sys_send* sys_recv* do_recvmmsg`)},

	{category.Sched, named(`schedule* preempt_schedule* cond_resched finish_task_switch try_to_wake_up wake_up* ttwu_*
		sched_* do_sched_yield do_idle cpu_startup_entry worker_thread process_one_work queue_work* kick_pool
		smpboot_thread_fn run_ksoftirqd tasklet_* hrtimer_* tick_* run_timer* mod_timer timer_delete* del_timer*
		futex_* do_futex do_nanosleep rcu_core* rcu_do_batch rcu_gp_kthread asm_sysvec_* sysvec_* fred_sysvec_*
		ret_from_fork*`)},

	{category.Syscall, named(`entry_SYSCALL* entry_SYSRET* do_syscall_64 x64_sys_* syscall_* el0_svc*`)},
}

var (
	// interruptEntries are where a hardware interrupt enters the kernel. An
	// exception is not one: the task caused it. Under FRED both come through one
	// stub, whose tail calls may leave only the handler on the stack.
	interruptEntries = named(`asm_common_interrupt asm_sysvec_* asm_spurious_interrupt
		fred_extint fred_sysvec_* common_interrupt sysvec_* spurious_interrupt
		el1h_64_irq* el1h_64_fiq* el0t_64_irq* el0t_64_fiq* el0t_32_irq* el1_interrupt el0_interrupt`)

	// entryStubs have on the stack above them the very instruction that they
	// interrupted, where any other function has a return address.
	entryStubs = named(`asm_common_interrupt asm_sysvec_* asm_spurious_interrupt asm_exc_* asm_fred_entrypoint_kernel
		el1h_64_irq el1h_64_fiq el1h_64_sync`)

	softirqs = named(`handle_softirqs do_softirq`)

	sleepers = named(`default_idle_call cpuidle_enter* cpu_idle_poll`)

	plainCopies = named(`runtime.memmove memcpy* memmove* pi_memcpy`)

	// runCopiers are the functions of the series "optimized" that call memcpy for payload alone.
	runCopiers = named(`rxe_train_run rxe_run_to_* place copy_out`)
)
