// flood SECONDS sends small frames on eth0 as fast as it can. They are addressed to the
// client itself, so the bridge drops them. It fails if the NIC stops taking them.
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

int main(int argc, char **argv)
{
	const char frame[60] = {0x52, 0x54, 0, 0, 0, 2, 0x52, 0x54, 0, 0, 0, 2, 0x88, 0xb5};
	struct sockaddr_ll link = {.sll_family = AF_PACKET, .sll_ifindex = if_nametoindex("eth0")};
	int on = 1, out = socket(AF_PACKET, SOCK_RAW, 0);
	time_t began = time(NULL), taken = began;
	long frames = 0;

	if (argc != 2 || setsockopt(out, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)) ||
	    bind(out, (struct sockaddr *)&link, sizeof(link))) {
		perror("flood");
		return 2;
	}
	while (taken - began < atoi(argv[1])) {
		if (send(out, frame, sizeof(frame), MSG_DONTWAIT) > 0) {
			frames++;
			taken = time(NULL);
		} else if (time(NULL) - taken > 5) {
			printf("the NIC stopped after %ld frames\n", frames);
			return 1;
		}
	}
	printf("the NIC took %ld frames\n", frames);
	return 0;
}
