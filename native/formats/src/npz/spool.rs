//! A whole stream in memory, where it counts towards the memory limit.

use std::io;

use tenon_tensor::{DType, Tensor};

use crate::{Error, Extent, Input, Result, Source};

const BLOCK_BYTES: usize = 256 << 10;

pub struct Spool {
    blocks: Vec<Tensor>,
    pub size: u64,
}

impl Spool {
    pub fn fill(input: &Input) -> Result<Self> {
        let (mut blocks, mut size) = (Vec::new(), 0);
        while size == (blocks.len() * BLOCK_BYTES) as u64 {
            blocks.push(Tensor::from_bytes(input.host, DType::U8, &[BLOCK_BYTES], |block| {
                size += input.read_at(size, block)? as u64;
                Ok::<_, Error>(())
            })?);
        }
        Ok(Self { blocks, size })
    }
}

impl Source for Spool {
    fn extent(&self) -> Extent {
        Extent::Exact(self.size)
    }

    fn read_at(&self, position: u64, to: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(position).min(to.len() as u64) as usize;
        let mut filled = 0;
        while filled < wanted {
            let at = position as usize + filled;
            let block = self.blocks[at / BLOCK_BYTES].host_bytes().map_err(io::Error::other)?;
            filled += block.read_at((at % BLOCK_BYTES) as u64, &mut to[filled..wanted])?;
        }
        Ok(filled)
    }
}
