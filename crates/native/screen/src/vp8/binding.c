// libvpx's structures change from version to version, so only this file knows their layout.
// libvpx.rs states what each function requires.

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include <vpx/vp8cx.h>
#include <vpx/vpx_encoder.h>

// Negative, so that it stays fixed. libvpx's speeds run from 4 to 16, and from 12 up they save
// little time and cost many more bytes.
#define SPEED -10
// Bilinear prediction and the simple loop filter, which are quicker at both ends.
#define PROFILE 1
// Searching older frames too takes time, and seldom finds anything better.
#define LAST_FRAME_ONLY \
  (VP8_EFLAG_NO_REF_GF | VP8_EFLAG_NO_REF_ARF | VP8_EFLAG_NO_UPD_GF | VP8_EFLAG_NO_UPD_ARF)

typedef struct {
  vpx_codec_ctx_t codec;
  vpx_codec_enc_cfg_t config;
  vpx_codec_pts_t frames;
} Encoder;

void skybridge_vp8_free(Encoder *encoder) {
  vpx_codec_destroy(&encoder->codec);
  free(encoder);
}

Encoder *skybridge_vp8_new(unsigned width, unsigned height, unsigned threads) {
  Encoder *encoder = calloc(1, sizeof *encoder);
  if (!encoder) return NULL;
  vpx_codec_enc_cfg_t *config = &encoder->config;
  if (vpx_codec_enc_config_default(vpx_codec_vp8_cx(), config, 0)) goto fail;

  config->g_w = width;
  config->g_h = height;
  config->g_threads = threads;
  config->g_profile = PROFILE;
  config->g_timebase = (vpx_rational_t){1, 30};
  // Every picture yields one frame at once, and the caller decides its size and kind.
  config->g_lag_in_frames = 0;
  config->rc_dropframe_thresh = 0;
  config->rc_resize_allowed = 0;
  config->rc_end_usage = VPX_CBR;
  config->kf_mode = VPX_KF_DISABLED;

  if (vpx_codec_enc_init(&encoder->codec, vpx_codec_vp8_cx(), config, 0) ||
      vpx_codec_control(&encoder->codec, VP8E_SET_CPUUSED, SPEED) ||
      vpx_codec_control(&encoder->codec, VP8E_SET_STATIC_THRESHOLD, 1))
    goto fail;
  return encoder;

fail:
  skybridge_vp8_free(encoder);
  return NULL;
}

const uint8_t *skybridge_vp8_encode(Encoder *encoder, const uint8_t *planes, unsigned quantiser,
                                    bool is_key, size_t *len) {
  vpx_codec_enc_cfg_t *config = &encoder->config;
  if (config->rc_min_quantizer != quantiser || config->rc_max_quantizer != quantiser) {
    config->rc_min_quantizer = config->rc_max_quantizer = quantiser;
    if (vpx_codec_enc_config_set(&encoder->codec, config)) return NULL;
  }

  // The encoder only reads the planes, though an image's pointers are not const.
  vpx_image_t image;
  if (!vpx_img_wrap(&image, VPX_IMG_FMT_I420, config->g_w, config->g_h, 1, (uint8_t *)planes) ||
      vpx_codec_encode(&encoder->codec, &image, encoder->frames++, 1,
                       is_key ? VPX_EFLAG_FORCE_KF : LAST_FRAME_ONLY, VPX_DL_REALTIME))
    return NULL;

  vpx_codec_iter_t position = NULL;
  const vpx_codec_cx_pkt_t *packet;
  while ((packet = vpx_codec_get_cx_data(&encoder->codec, &position))) {
    if (packet->kind != VPX_CODEC_CX_FRAME_PKT) continue;
    *len = packet->data.frame.sz;
    return packet->data.frame.buf;
  }
  return NULL;
}
