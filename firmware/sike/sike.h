/* The SIKE key encapsulation of rounds 2 and 3. The caller supplies the random bytes. */
#ifndef SIKE_H
#define SIKE_H

#include "parameters.h"

/* A secret key is the rejection secret, Bob's scalar and the public key. `coins` are the first two. */
#define KEYGEN_COIN_BYTES (MESSAGE_BYTES + SCALAR_B_BYTES)
#define SECRET_KEY_BYTES (KEYGEN_COIN_BYTES + PUBLIC_KEY_BYTES)
#define CIPHERTEXT_BYTES (PUBLIC_KEY_BYTES + MESSAGE_BYTES)

void sike_keygen(uint8_t public_key[PUBLIC_KEY_BYTES], uint8_t secret_key[SECRET_KEY_BYTES],
                 const uint8_t coins[KEYGEN_COIN_BYTES]);
void sike_encaps(uint8_t ciphertext[CIPHERTEXT_BYTES], uint8_t shared_secret[MESSAGE_BYTES],
                 const uint8_t public_key[PUBLIC_KEY_BYTES], const uint8_t message[MESSAGE_BYTES]);
void sike_decaps(uint8_t shared_secret[MESSAGE_BYTES], const uint8_t ciphertext[CIPHERTEXT_BYTES],
                 const uint8_t secret_key[SECRET_KEY_BYTES]);

#endif
