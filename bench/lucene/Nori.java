import java.io.*;
import java.nio.file.Path;
import org.apache.lucene.analysis.ko.KoreanAnalyzer;

/** Answers Driver's index command, with Lucene's Korean analyzer. */
public class Nori {
  public static void main(String[] args) throws IOException {
    var analyzer = new KoreanAnalyzer();
    var in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] a = line.split("\t");
      System.out.println(Indexer.index(analyzer, Path.of(a[1]), Path.of(a[2]), Boolean.parseBoolean(a[3])));
    }
  }
}
