//! Tables of numbers, as spreadsheets and scripts save them.

use csv::{ReaderBuilder, StringRecord};
use kenaz_data::{Value, ValueType};

use crate::{cell, plain_text};

const CHOOSE: &str = "choose columns by name, as in `file.csv:a,b`";

struct Table<'a> {
    text: &'a str,
    delimiter: u8,
    header: Option<StringRecord>,
    /// None of them is empty.
    rows: Vec<StringRecord>,
}

/// The columns of these names, or else all. A vector is one column or one row.
pub fn read_columns(file: &[u8], names: &[&str], wanted: ValueType) -> Result<Value, String> {
    let text =
        str::from_utf8(file).map_err(|_| "it is not UTF-8 text; save it as \"CSV UTF-8\"")?;
    let mut table = Table::split(text.trim_start_matches('\u{feff}'));
    let columns =
        if names.is_empty() { table.all_columns()? } else { table.find_columns(names)? };
    let (height, width) = (table.rows.len(), columns.len());
    let shape = match wanted.rank {
        2 => vec![height, width],
        1 if width == 1 || (height == 1 && table.header.is_none()) => vec![height * width],
        0 if height * width == 1 => Vec::new(),
        1 => return Err(format!("it has {width} columns; choose one, as in `file.csv:name`")),
        _ => return Err(format!("it has {height} rows of {width} cells")),
    };
    let cells = || table.rows.iter().flat_map(|row| columns.iter().map(move |&at| (row, at)));
    let texts = || cells().map(|(row, at)| cell_of(row, at));
    let shows_comma = |text: &str| text.contains(',') && !cell::may_be_grouped(text, ',');
    let decimal_comma = !texts().any(|text| text.contains('.'))
        && (table.delimiter == b';' || texts().any(shows_comma));
    let scalars = cells().map(|(row, at)| {
        cell::parse(cell_of(row, at), wanted.element, decimal_comma)
            .map_err(|why| format!("at {}, {why}", table.place(row, at)))
    });
    Value::try_from_scalars(wanted.element, shape, scalars)
}

fn cell_of(row: &StringRecord, column: usize) -> &str {
    row.get(column).unwrap_or_default().trim()
}

/// The number of cells up to the last that is not empty.
fn width_of(row: &StringRecord) -> usize {
    (0..row.len()).rfind(|&at| !cell_of(row, at).is_empty()).map_or(0, |last| last + 1)
}

fn rows_of(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    let reader = builder.has_headers(false).flexible(true).delimiter(delimiter);
    let rows = reader.from_reader(text.as_bytes()).into_records();
    rows.map(|row| row.expect("text in memory can be read")).filter(|row| width_of(row) > 0)
}

impl Table<'_> {
    fn split(text: &str) -> Table<'_> {
        // Commas come last, since they may be decimal marks. A title has no say.
        let divides = |&delimiter: &u8| {
            let sample: Vec<_> = rows_of(text, delimiter).take(20).collect();
            let divided = sample.iter().filter(|row| row.len() > 1).count();
            sample.last().is_some_and(|last| last.len() > 1) && 2 * divided >= sample.len()
        };
        let delimiter = [b';', b'\t', b'|'].into_iter().find(divides).unwrap_or(b',');
        let rows = rows_of(text, delimiter).skip_while(|row| row[0].starts_with("sep="));
        Table { text, delimiter, header: None, rows: rows.collect() }
    }

    /// Takes off titles and the header, and leaves out columns in which there is nothing.
    fn all_columns(&mut self) -> Result<Vec<usize>, String> {
        let has_data = |row: &StringRecord| row.iter().any(|it| cell::is_data(it.trim()));
        if self.rows.last().is_some_and(|last| width_of(last) > 1) {
            let titles = self.rows.iter().take_while(|row| width_of(row) == 1 && !has_data(row));
            self.rows.drain(..titles.count());
        }
        let width = self.rows.iter().map(width_of).max().ok_or("it is empty")?;
        let is_used = |&at: &usize| self.rows.iter().any(|row| !cell_of(row, at).is_empty());
        let columns: Vec<usize> = (0..width).filter(is_used).collect();
        if has_data(&self.rows[0]) {
            return Ok(columns);
        }
        self.take_header(0)?;
        match columns.iter().find(|&&at| self.name(at).is_empty()) {
            Some(at) => Err(format!("column {} has no name, as for an index; {CHOOSE}", at + 1)),
            None => Ok(columns),
        }
    }

    /// The header is the first row that has the first name.
    fn find_columns(&mut self, names: &[&str]) -> Result<Vec<usize>, String> {
        let find = |row: &StringRecord, name: &str| -> Vec<usize> {
            let cells = || 0..row.len();
            let exact: Vec<_> = cells().filter(|&at| cell_of(row, at) == name.trim()).collect();
            let loose = |&at: &usize| cell_of(row, at).to_lowercase() == name.trim().to_lowercase();
            if exact.is_empty() { cells().filter(loose).collect() } else { exact }
        };
        let position = self.rows.iter().position(|row| !find(row, names[0]).is_empty());
        let header = self.rows.get(position.unwrap_or(0)).ok_or("it is empty")?;
        let column = |name: &&str| match find(header, name)[..] {
            [at] => Ok(at),
            [] => {
                let known: Vec<&str> = header.iter().map(str::trim).collect();
                Err(format!("it has no column `{name}`, only: {}", known.join(", ")))
            }
            _ => Err(format!("more than one column is named `{name}`")),
        };
        let columns = names.iter().map(column).collect::<Result<_, _>>()?;
        self.take_header(position.unwrap_or(0))?;
        Ok(columns)
    }

    fn take_header(&mut self, position: usize) -> Result<(), String> {
        let header = self.rows.drain(..=position).next_back();
        let width = header.as_ref().map_or(0, StringRecord::len);
        self.header = header;
        match self.rows.iter().find(|row| width_of(row) > width) {
            Some(row) => Err(format!("{} lies beyond the header", self.place(row, width))),
            None => Ok(()),
        }
    }

    fn name(&self, column: usize) -> &str {
        self.header.as_ref().map_or("", |header| cell_of(header, column))
    }

    /// Rows count from 1, with the empty ones, as an editor shows them.
    fn place(&self, row: &StringRecord, column: usize) -> String {
        // A record's position is before the empty lines that precede it.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let rest = self.text[start..].trim_start_matches(['\r', '\n']);
        let before = self.text[..self.text.len() - rest.len()].replace("\r\n", "\n");
        let place =
            format!("row {}, column {}", before.matches(['\r', '\n']).count() + 1, column + 1);
        match self.name(column) {
            "" => place,
            name => format!("{place} ({name})"),
        }
    }
}

/// A vector is one column.
pub(crate) fn write(value: &Value) -> Result<Vec<u8>, String> {
    let width = match value.shape() {
        [] | [_] => 1,
        [_, width] => *width,
        _ => return Err(format!("a table cannot hold a {}; .npy can", value.sized_type())),
    };
    let mut text = String::new();
    for (count, number) in (1..).zip(value.scalars()) {
        text += &plain_text(number);
        text.push(if count % width == 0 { '\n' } else { ',' });
    }
    Ok(text.into_bytes())
}
