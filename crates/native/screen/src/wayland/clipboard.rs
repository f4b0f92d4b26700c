use std::os::fd::AsFd;

use skybridge_base::Result;
use skybridge_desktop::{Clip, MAX_CLIP_BYTES, SECRET_CLIP_TYPES};

use super::selection::DataControl;
use crate::threads::{ClipFormat, ClipboardChannel, PNG_TYPE, TEXT_TYPE};

const TEXT_TYPES: [&str; 3] = [TEXT_TYPE, "UTF8_STRING", "text/plain"];
/// Best first. Beside an image, bare `text/plain` is only its address.
const FORMATS: [(&str, ClipFormat); 4] = [
    (TEXT_TYPES[0], ClipFormat::Utf8),
    (TEXT_TYPES[1], ClipFormat::Utf8),
    (PNG_TYPE, ClipFormat::Png),
    (TEXT_TYPES[2], ClipFormat::Utf8),
];

pub fn serve(mut control: DataControl, channel: &mut ClipboardChannel) -> Result<()> {
    while channel.wait(control.as_fd(), control.is_offering())? {
        report_copies(&mut control, channel)?;
        while let Some((selection, clip)) = channel.next_paste() {
            let types = match *clip {
                Clip::Text { .. } => &TEXT_TYPES[..],
                Clip::Png { .. } => &[PNG_TYPE],
            };
            control.offer(selection, types, clip)?;
            report_copies(&mut control, channel)?;
        }
    }
    Ok(())
}

fn report_copies(control: &mut DataControl, channel: &mut ClipboardChannel) -> Result<()> {
    while let Some((selection, offer)) = control.poll()? {
        let Some(offer) = offer else {
            channel.emptied(selection);
            continue;
        };
        if channel.count_copy(selection)
            && !SECRET_CLIP_TYPES.iter().any(|name| offer.has(name))
            && let Some((name, format)) = FORMATS.into_iter().find(|(name, _)| offer.has(name))
            && let Some(bytes) = control.read(&offer, name, MAX_CLIP_BYTES)
            // An offer that was replaced before it was read gives nothing.
            && !bytes.is_empty()
        {
            channel.copied(format, bytes);
        }
    }
    Ok(())
}
