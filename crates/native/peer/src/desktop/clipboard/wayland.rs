use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use skybridge_base::Result;
use skybridge_desktop::{Clip, MAX_CLIP_BYTES, SECRET_CLIP_TYPES, Selection};

use super::{Format, News, PNG_TYPE, Selections, TEXT_TYPE};
use crate::desktop::wayland::DataControl;

const TEXT_TYPES: [&str; 3] = [TEXT_TYPE, "UTF8_STRING", "text/plain"];
/// Best first. Beside an image, bare `text/plain` is only its address.
const FORMATS: [(&str, Format); 4] = [
    (TEXT_TYPES[0], Format::Utf8),
    (TEXT_TYPES[1], Format::Utf8),
    (PNG_TYPE, Format::Png),
    (TEXT_TYPES[2], Format::Utf8),
];

impl Selections for DataControl {
    fn descriptor(&self) -> BorrowedFd<'_> {
        self.as_fd()
    }

    fn serve(&mut self, news: &mut News) -> Result<()> {
        while let Some((selection, offer)) = self.poll()? {
            let Some(offer) = offer else {
                news.emptied(selection);
                continue;
            };
            if news.count_copy(selection)
                && !SECRET_CLIP_TYPES.iter().any(|name| offer.has(name))
                && let Some((name, format)) = FORMATS.into_iter().find(|(name, _)| offer.has(name))
                && let Some(bytes) = self.read(&offer, name, MAX_CLIP_BYTES)
                // An offer that was replaced before it was read gives nothing.
                && !bytes.is_empty()
            {
                news.tell(format.copied(bytes));
            }
        }
        Ok(())
    }

    fn set(&mut self, selection: Selection, clip: &Arc<Clip>, _: &mut News) -> Result<()> {
        let types = match **clip {
            Clip::Text { .. } => &TEXT_TYPES[..],
            Clip::Png { .. } => &[PNG_TYPE],
        };
        self.offer(selection, types, clip.clone())
    }

    fn holds_clip(&self) -> bool {
        self.is_offering()
    }
}
