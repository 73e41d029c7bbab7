// SPDX-License-Identifier: GPL-2.0
#include <sys/socket.h>
#include <linux/if_alg.h>

#include "cipher.h"
#include "check.h"

int cipher_open(void)
{
	static const char key[16] = "kernel's secret";
	struct sockaddr_alg address = {
		.salg_family = AF_ALG,
		.salg_type = "skcipher",
		.salg_name = "ecb-aes-aesni",
	};
	int fd = must(socket(AF_ALG, SOCK_SEQPACKET, 0));

	must(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	must(setsockopt(fd, SOL_ALG, ALG_SET_KEY, key, sizeof(key)));
	return must(accept(fd, NULL, NULL));
}

void cipher_encrypt(int cipher)
{
	static char text[4096] __aligned(4096);

	require_eq(write(cipher, text, sizeof(text)), sizeof(text));
	require_eq(read(cipher, text, sizeof(text)), sizeof(text));
}
