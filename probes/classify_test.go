package probes

import (
	"strings"
	"testing"

	"rxelab/internal/category"
)

// stackOf reads frames, leaf first: "function", "function[module]", and after a
// bar those of user space.
func stackOf(text string) []Frame {
	var frames []Frame
	kernel := true
	for word := range strings.FieldsSeq(text) {
		function, module, inModule := strings.Cut(word, "[")
		switch {
		case word == "|":
			kernel = false
		case inModule:
			frames = append(frames, Frame{Function: function, Object: "[" + module, Kernel: true})
		default:
			frames = append(frames, Frame{Function: function, Object: kernelObject, Kernel: kernel})
		}
	}
	return frames
}

const spinning = "| rxelab/pingpong.(*socket).Ready rxelab/pingpong.(*waiter).spin main.main"

func TestClassify(t *testing.T) {
	for stack, want := range map[string]Category{
		"crc32_pclmul_le_16[crc32_pclmul] rxe_icrc_generate[rdma_rxe] rxe_xmit_packet[rdma_rxe]": category.CRC,
		"kernel_fpu_begin_mask crc32_le rxe_rcv[rdma_rxe]":                                       category.CRC,
		"memcpy_orig rxe_mr_copy[rdma_rxe] copy_data[rdma_rxe] rxe_receiver[rdma_rxe]":           category.Copy,
		"rep_movs_alternative _copy_to_iter __skb_datagram_iter tcp_recvmsg":                     category.Copy,
		"_copy_from_user ib_uverbs_write[ib_uverbs] vfs_write do_syscall_64":                     category.RXE,
		"memset_orig kmem_cache_alloc_node __alloc_skb rxe_init_packet[rdma_rxe]":                category.SKB,
		"_raw_spin_unlock_irqrestore rxe_cq_post[rdma_rxe] rxe_completer[rdma_rxe]":              category.CQNotify,
		"_raw_spin_lock_irqsave do_task[rdma_rxe] process_one_work worker_thread":                category.RXE,
		"finish_task_switch __schedule schedule ib_uverbs_event_read[ib_uverbs]":                 category.Sched,
		"pin_user_pages_fast ib_umem_get[ib_uverbs] rxe_mr_init_user[rdma_rxe]":                  category.MR,
		"iowrite16 vp_notify start_xmit[virtio_net] dev_hard_start_xmit __dev_queue_xmit":        category.NIC,
		"nft_do_chain[nf_tables] nf_hook_slow __ip_local_out rxe_xmit_packet[rdma_rxe]":          category.NetStack,
		"fdget ksys_read do_syscall_64 entry_SYSCALL_64_after_hwframe | main.main":               category.Syscall,
		"bpf_prog_1234_count rxe_icrc_generate[rdma_rxe]":                                        category.Probe,
		"handle_mm_fault exc_page_fault asm_exc_page_fault | tcp_like_name":                      category.Other,
		"| runtime.memmove main.main":                                                            category.Copy,
		"| crc32_of_the_user main.main":                                                          category.User,
		"":                                                                                       category.Other,

		// The series copies and sums many packets in one loop.
		"memcpy_orig rxe_train_run[rdma_rxe] send_run[rdma_rxe]":        category.Copy,
		"memcpy_orig place[rdma_rxe] rxe_run_to_wqe[rdma_rxe]":          category.Copy,
		"place[rdma_rxe] rxe_run_to_wqe[rdma_rxe]":                      category.RXE,
		"memcpy_orig rxe_init_packet[rdma_rxe] rxe_requester[rdma_rxe]": category.RXE,
		"rxe_seed_of_run[rdma_rxe] rxe_rcv_train[rdma_rxe]":             category.CRC,

		// The kernel's own users of verbs are called by the verbs layer, and call it.
		"nvmet_req_init[nvmet] nvmet_rdma_recv_done[nvmet_rdma] __ib_process_cq[ib_core] ib_cq_poll_work[ib_core]": category.Storage,
		"memcpy_orig null_handle_rq[null_blk] blk_mq_flush_plug_list nvmet_bdev_execute_rw[nvmet]":                 category.Storage,
		"rxe_post_send[rdma_rxe] nvme_rdma_queue_rq[nvme_rdma]":                                                    category.RXE,
		"ib_sg_to_pages[ib_core] frwr_map[rpcrdma]":                                                                category.MR,
		"nfs_getattr[nfs]":                          category.Storage,
		"tcp_sendmsg siw_tx_hdt[siw]":               category.NetStack,
		"siw_qp_sq_process[siw] siw_post_send[siw]": category.SIW,

		// An interrupt owes nothing to what it interrupted.
		"handle_softirqs common_interrupt asm_common_interrupt rxe_icrc_check[rdma_rxe]":                       category.NIC,
		"memset_orig asm_spurious_interrupt rxe_icrc_check[rdma_rxe]":                                          category.Other,
		"handle_softirqs common_interrupt asm_fred_entrypoint_kernel rxe_icrc_check[rdma_rxe]":                 category.NIC,
		"handle_softirqs fred_sysvec_apic_timer_interrupt asm_fred_entrypoint_kernel rxe_icrc_check[rdma_rxe]": category.Sched,
		"handle_softirqs irq_exit_rcu el1_interrupt el1h_64_irq rxe_icrc_check[rdma_rxe]":                      category.NIC,
		"tcp_v4_rcv el1_interrupt el1h_64_irq_handler ib_uverbs_reg_mr[ib_uverbs]":                             category.NetStack,
		"handle_mm_fault exc_page_fault asm_fred_entrypoint_kernel _copy_to_iter":                              category.Copy,

		// Other subsystems have names that begin like those of the rules.
		"fq_ring_free_locked iommu_dma_unmap_page mlx5e_poll_tx_cq[mlx5_core]": category.NIC,
		"fq_codel_dequeue rxe_xmit_packet[rdma_rxe]":                           category.NetStack,
		"rt_mutex_slowlock rt_spin_lock rxe_cq_post[rdma_rxe]":                 category.CQNotify,
		"crc32c_pcl_intel_update[crc32c_intel] crc32c ext4_chksum[ext4]":       category.Other,
		"virtio_queue_rq[virtio_blk]":                                          category.Other,

		// Waiting is not work, but what interrupts a wait is.
		"xa_erase rdma_restrack_del[ib_core] ib_uverbs_dereg_mr[ib_uverbs]":                              category.MR,
		"ib_uverbs_ioctl[ib_uverbs] do_syscall_64 | syscall.Syscall rxelab/rxe/verbs.(*Device).Register": category.MR,
		"tcp_v4_rcv handle_softirqs asm_common_interrupt ib_uverbs_reg_mr[ib_uverbs]":                    category.NetStack,
		spinning: category.Spin,
		"tcp_poll do_sys_poll do_syscall_64 " + spinning:                                  category.Spin,
		"tcp_v4_rcv handle_softirqs asm_common_interrupt do_sys_poll " + spinning:         category.NetStack,
		"tcp_v4_rcv net_rx_action __do_softirq __local_bh_enable_ip tcp_poll " + spinning: category.NetStack,
	} {
		if got := classify(stackOf(stack)); got != want {
			t.Errorf("%s: got %s, want %s", stack, got, want)
		}
	}
}

func TestEachEntryOfAnInterruptEndsIdleness(t *testing.T) {
	for _, entry := range []string{
		"common_interrupt asm_common_interrupt",
		"common_interrupt fred_extint fred_entry_from_kernel asm_fred_entrypoint_kernel",
		"common_interrupt asm_fred_entrypoint_kernel",
		"fred_sysvec_call_function_single asm_fred_entrypoint_kernel",
		"el1_interrupt el1h_64_irq_handler el1h_64_irq",
		"el1h_64_irq_handler",
		"el1h_64_fiq_handler el1h_64_fiq",
	} {
		if isIdle(stackOf("ip_rcv handle_softirqs " + entry + " default_idle_call do_idle")) {
			t.Errorf("work below %s passes for idle", entry)
		}
	}
}

func TestIdleIsLeftOutAndItsInterruptsAreNot(t *testing.T) {
	const asleep = "pv_native_safe_halt default_idle default_idle_call do_idle"
	r := newRecorder(1000)
	r.add("swapper/0", stackOf(asleep), 50)
	r.add("swapper/0", stackOf("ip_rcv handle_softirqs asm_common_interrupt "+asleep), 3)
	r.add("swapper/0", stackOf("tick_nohz_idle_exit do_idle"), 1)
	if got := r.Categories(); r.Samples() != 4 || got[category.NetStack] != 3 || got[category.Sched] != 1 {
		t.Errorf("got %v", got)
	}
	p := r.Profile()
	if err := p.CheckValid(); err != nil {
		t.Fatal(err)
	}
	if first := p.Sample[0]; first.Value[1] != 3000 || first.Label["category"][0] != "net_stack" || first.Location[0].Line[0].Function.Name != "ip_rcv" {
		t.Errorf("got %v", p)
	}
}

func TestTheVerbsLayerCountsAsTheDriverBelowIt(t *testing.T) {
	for driver, want := range map[string]Category{"siw_post_send[siw]": category.SIW, "rxe_post_send[rdma_rxe]": category.RXE} {
		r := newRecorder(1)
		r.add("", stackOf(driver), 1)
		r.add("", stackOf("ib_uverbs_write[ib_uverbs]"), 1)
		if got := r.Categories(); got[want] != 2 {
			t.Errorf("beside %s, got %v", driver, got)
		}
	}
}
